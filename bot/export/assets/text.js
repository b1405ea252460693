// What people wrote, with its web addresses as links and a search's words marked.

const IN_ADDRESS = String.raw`[^\s<>"“”()\u3000-\u303f\uff01-\uff1f]`;
// It takes brackets only in pairs, and leaves the punctuation that follows it.
const WEB_ADDRESS = new RegExp(
  String.raw`((?<![\w.@/-])(?:https?://|www\.)(?:${IN_ADDRESS}|\(${IN_ADDRESS}*\))+(?<![.,;:!?'’\x60*\]]))`,
  "i",
);
const PHRASE_OR_WORD = /["“”„«»]([^"“”„«»]+)(?:["“”„«»]|$)|\S+/g;

// A phone curls quotes and apostrophes as they are typed.
function searchable(text) {
  return text.toLowerCase().replaceAll("’", "'");
}

function searchWords(query) {
  return [...searchable(query).matchAll(PHRASE_OR_WORD)].map(([word, phrase]) => phrase ?? word);
}

function marked(text, words) {
  if (!words.length) return [text];
  const escaped = (word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replaceAll("'", "['’]");
  const patterns = words.map(escaped).sort((a, b) => b.length - a.length);
  return text.split(new RegExp(`(${patterns.join("|")})`, "i")).map((part, n) => (n % 2 ? element("mark", "", part) : part));
}

function webLink(address, words) {
  const href = /^www/i.test(address) ? `https://${address}` : address;
  return Object.assign(element("a", "web", ...marked(address, words)), { href, target: "_blank", rel: "noreferrer" });
}

function linked(text, words = []) {
  return text.split(WEB_ADDRESS).flatMap((part, n) => (n % 2 ? webLink(part, words) : marked(part, words)));
}
