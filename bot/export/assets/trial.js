// The summary of a trial: what the bot said, would have said, did not know, and was told off for.

function drawTrial({ held_back, no_answer, disputed, wrong, answered, thresholds }) {
  const part = (title, items, entry) => {
    const list = element("ol");
    for (const item of items) list.append(element("li", "", ...entry(item)));
    return element("section", "", element("h2", "", `${title} (${number(items.length)})`), list);
  };
  return element(
    "div",
    "trial",
    thresholds.length && thresholdTable(thresholds),
    part("What the bot would have said", held_back, trialAnswer),
    part("Questions that it had no answer for", no_answer, trialQuestion),
    part("Disputed with !notyou", disputed, trialAnswer),
    part("Answers that were called wrong", wrong, trialAnswer),
    part("Answers that it gave", answered, trialAnswer),
  );
}

function trialAnswer({ line, channel, speaker, text, answer, confidence }) {
  const how = confidence === null ? "called by name" : `${Math.round(100 * confidence)}% sure`;
  return [
    element("small", "", `${when(report.lines.get(`${line}`))} · ${channel} · ${how}`),
    link("", { line }, `${speaker}: ${text}`),
    answer && element("blockquote", "", ...linked(answer)),
  ];
}

function trialQuestion({ question, count, lines }) {
  const times = element("small", "times", `asked ${count === 1 ? "once" : `${number(count)} times`}:`);
  for (const line of lines) times.append(link("", { line }, when(report.lines.get(`${line}`))));
  return [link("", { line: lines[0] }, question), times];
}

function thresholdTable(thresholds) {
  const row = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", `${cell}`)));
  const rows = thresholds.map((at) => row("td", [at.threshold, at.answers, at.no_answer, at.disputed]));
  const table = element("table", "", row("th", ["Threshold", "Answers", "No answer", "Disputed"]), ...rows);
  return element("section", "", element("h2", "", "At each threshold"), table);
}
