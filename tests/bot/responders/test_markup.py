"""What a passage says, whichever markup its page has."""

import pytest

from rarm.bot.responders.knowledge.markup import read_page
from rarm.bot.responders.knowledge.passages import LEFT_OUT, LONGEST, SEE_WARNING, passages

FILLER = "This sentence only fills the passage up. "


def cut(page, suffix=".md"):
    return list(passages("page", read_page(page, suffix, "https://example.org/guide/")))


def said(page, suffix=".md"):
    return " | ".join(passage.text for passage in cut(page, suffix))


@pytest.mark.parametrize(
    ("language", "block", "quoted"),
    [
        (
            "sh",
            "rsync -a \\\n  --delete-after \\\n  --exclude x",
            "rsync -a --delete-after --exclude x",
        ),
        (
            "",
            "$ tarn list\nID   Date\n----\n1a   today\n$ tarn forget 1a",
            "tarn list\ntarn forget 1a",
        ),
        ("console", "# apt install tarn\nReading lists", "apt install tarn"),
        ("sh", "# as root\napt install tarn", "# as root\napt install tarn"),
        ("", "ann@box:~$ ls |\n> wc -l\n3", "ls |\nwc -l"),
        (
            "",
            "$ rsync -a src/ dst/\n    --exclude x\nsent 9 bytes",
            "rsync -a src/ dst/\n    --exclude x",
        ),
        ("", "$ cat > a <<END\nx:\n  y: 1\nEND\ndone", "cat > a <<END\nx:\n  y: 1\nEND"),
        ("", "$ for f in *; do\n  rm $f\ndone\nremoved", "for f in *; do\n  rm $f\ndone"),
        ("", "$ echo 'a\nb' # it's two\na\nb", "echo 'a\nb' # it's two"),
        ("", "PS C:\\> tarn.exe `\n  init\nDone", "tarn.exe `\n  init"),
        ("yaml", "a:\n  b: {{ c }}\nd: 1", "a:\n  b: {{ c }}\nd: 1"),
    ],
)
def test_commands_are_whole_and_come_without_their_output(language, block, quoted):
    assert said(f"Run:\n\n```{language}\n{block}\n```") == f"Run:\n```\n{quoted}\n```"


def test_output_in_a_block_of_its_own_is_not_quoted():
    page = "```\ntarn list\n```\nThe output looks like this:\n```\nID Date\n```\nDone."
    assert said(page) == "```\ntarn list\n```\nDone."


def test_an_error_is_quoted_where_the_text_is_about_it():
    page = "It shows an error like this:\n```\n$ tarn check\nbad pack\n```"
    assert said(page) == page


def test_code_that_is_too_long_is_left_to_the_link():
    assert said("Run:\n\n```\nrsync" + " --exclude x" * 50 + "\n```") == f"Run: {LEFT_OUT}"


def test_inline_code_is_never_cut():
    command = "`git add . && echo 'Done. Really' " + "--flag " * 20 + "end`"
    assert command in said("Some words " * 30 + f"and then {command} " + "more words " * 30)


@pytest.mark.parametrize("sentences", range(0, 24, 3))
def test_a_warning_stays_with_its_step(sentences):
    page = f"{FILLER * sentences}\n\nPurge it:\n\n    tarn purge\n\n!!! danger\n    It is final."
    assert "Purge it:\n```\ntarn purge\n```\nDanger: It is final." in said(page)


def test_a_warning_that_does_not_fit_is_announced():
    step, warning = cut(f"```\ntarn {'x' * 400}\n```\n> [!WARNING]\n> It cannot be undone, ever.")
    assert step.text.endswith(f"```\n{SEE_WARNING}")
    assert len(step.text) <= LONGEST
    assert warning.text == "Warning: It cannot be undone, ever."


def test_each_passage_of_a_tab_has_its_label():
    found = cut(f'=== "Windows"\n\n    {FILLER * 30}')
    assert len(found) > 2
    assert all(passage.text.startswith("Windows: This") for passage in found)


TABS = {
    "material": '=== "A"\n    One.\n=== "B"\n\n    Two.',
    "blocks": "/// tab | A\nOne.\n///\n\n/// tab | B\n    select: true\n\nTwo.\n///",
    "myst": "::::{tab-set}\n:::{tab-item} A\n:sync: a\nOne.\n:::\n:::{tab-item} B\nTwo.\n:::\n::::",
    "hugo": '{{< tabs "id" >}}\n{{% tab name="A" %}}\nOne.\n{{% /tab %}}\n'
    '{{< tab "B" >}}Two.{{< /tab >}}\n{{< /tabs >}}',
    "liquid": "{% tabs os %}\n{% tab os A %}\nOne.\n{% endtab %}\n"
    "{% tab os B %}\nTwo.\n{% endtab %}\n{% endtabs %}",
    "jsx": "import {\n  Tabs,\n} from 'x';\n\n<Tabs\n  values={[{a: '>'}]}>\n"
    '  <TabItem label="A">\n    One.\n  </TabItem>\n  <TabItem label="B">Two.</TabItem>\n</Tabs>',
    "values": "<Tabs values={[{label: 'A', value: 'x'}, {value: 'y', label: 'B'}]}>\n"
    '<TabItem value="x">One.</TabItem>\n<TabItem value="y">Two.</TabItem>\n</Tabs>',
    "details": "<details><summary>A</summary>\n\nOne.\n\n</details>\n\nB\n: Two.",
    "rst": ".. tabs::\n\n   .. tab:: A\n\n      One.\n\n"
    "   .. tab:: B\n      :sync: b\n\n      Two.",
    "aria": '<div><ul role="tablist"><li role="tab">A<li role="tab">B</ul>'
    '<div><div role="tabpanel">One.</div><div role="tabpanel" hidden>Two.</div></div></div>',
    "labels": '<div><input id="a"><div><label for="a">A</label><label for="b">B</label></div>'
    "<div><div>One.</div><div>Two.</div></div></div>",
    "pairs": '<div><label for="a">A</label><div>One.</div><label for="b">B</label><div>Two.</div>',
}


@pytest.mark.parametrize("kind", TABS)
def test_a_tab_comes_with_its_label(kind):
    suffix = {"rst": ".rst", "aria": ".html", "labels": ".html", "pairs": ".html"}.get(kind, ".md")
    assert said(TABS[kind], suffix) == "A: One. B: Two."


@pytest.mark.parametrize(
    ("page", "text"),
    [
        (":::tip[Faster]\nUse it.\n:::", "Tip: Faster: Use it."),
        ("It is \x1b[32mgreen\x1b[0m.", "It is green."),
        (
            "export const a = {\n  b: 1,\n};\n\nYou can\nexport default values.",
            "You can export default values.",
        ),
        ("<details><summary>Why?</summary>\nFor **this**.\n</details>", "Why? For this."),
        ("<div>\n```\na:\n  b\n```\n</div>", "```\na:\n  b\n```"),
        (":::unheard-of\nKept.\n:::", "Kept."),
        ('{% hint style="warning" %}\nMind it.\n{% endhint %}', "Warning: Mind it."),
        ("{% comment %}\nHidden.\n{% endcomment %}\nShown.", "Shown."),
        ("{{< mermaid >}}\ngraph LR\n{{< /mermaid >}}\nShown.", "Shown."),
        ("```mermaid\ngraph LR\n```\nShown.", "Shown."),
        ("{% highlight yaml %}\na:\n  b: 1\n{% endhighlight %}", "```\na:\n  b: 1\n```"),
        ("```{code-block} yaml\n:linenos:\na:\n  b: 1\n```", "```\na:\n  b: 1\n```"),
        ('A {{< term text="pod" >}} needs {{ site.least }} GB.\n{: .note }', "A pod needs … GB."),
        (
            "Pass <file> or <URL>, <b>not</b> <Icon name='x' /> both.",
            "Pass <file> or <URL>, not both.",
        ),
        ("[TOC]\n\n::: tarn.api\n\nA <!-- hidden --> note[^1].\n\n[^1]: Small.", "A note. Small."),
        ("::: tarn.api\n    options:\n      members: true\n\nText.", "Text."),
        ('{% include warning.html content="Mind it." %}', "Warning: Mind it."),
        ("Use {% if a %}apt{% else %}dnf{% endif %}.", "Use apt or dnf."),
        (":material-check: Press ++ctrl+c++ in C++ or C++.", "Press ctrl+c in C++ or C++."),
        ("```yaml\na: # (1)!\n  # highlight-next-line\n  b: 1\n```", "```\na:\n  b: 1\n```"),
        (
            '{{< tab name="A" codelang="sh" >}}\ncd x\nrm *.a*\n{{< /tab >}}',
            "A:\n```\ncd x\nrm *.a*\n```",
        ),
        ("It costs ~~9~~ 4 euros. ![a chart](a.png)", "It costs 4 euros."),
        (
            "See [it](https://a.example/b), <https://c.example>.",
            "See it (https://a.example/b), https://c.example.",
        ),
        ("- [A](a.md)\n- [B](b.md)\n\nText.", "Text."),
        ("- Plugin\n  - Fixes it.", "Plugin: Fixes it."),
        ("---\ntitle: a: b: [\n---\nText.", "Text."),
        ('{\n  "title": "T"\n}\nText.', "Text."),
    ],
)
def test_markup_is_dropped_and_its_prose_is_kept(page, text):
    assert said(page) == text


def test_the_directives_and_roles_of_sphinx():
    page = """\
.. versionadded:: 2.0 Run :command:`tarn`,
   as :ref:`the guide <x>` and :py:func:`~a.b` say, on |unknown|.

.. code-block:: console
   :caption: Listing

   $ tarn list
   nothing

.. image:: /etc/hostname
   :loading: embed
"""
    assert said(page, ".rst") == (
        "New in version 2.0: Run `tarn`, as the guide and `b` say, on ….\n```\ntarn list\n```"
    )


def test_cells_that_span_keep_their_columns():
    page = """<table><tr><th>OS<th>x86<th>ARM
    <tr><td rowspan=2>Linux<td colspan=2>yes<tr><td><img alt="no"><td>soon</table>"""
    assert said(page, ".html") == "OS: Linux; x86, ARM: yes · OS: Linux; x86: no; ARM: soon"


def test_only_the_main_content_of_a_page_is_read():
    page = """<title>Keys | Tarn</title><header>Tarn</header><div class="sidebar">Menu</div>
    <div class="with-sidebar"><p>See <a href="../faq/#why">why</a>.<button>Copy</button>
    <h1 id="k">Keys<a href="#k">¶</a></h1><pre><span>a:<br></span><span>  b<br></span></pre>
    </div><footer>Legal</footer>"""
    assert [(p.headings[-1], p.anchor, p.text) for p in cut(page, ".html")] == [
        ("page", "", "See why (https://example.org/faq/#why)."),
        ("Keys", "k", "```\na:\n  b\n```"),
    ]


@pytest.mark.parametrize(
    ("heading", "anchor"),
    [
        ("How do I log in?", "how-do-i-log-in"),
        ("Use `--dry-run`", ""),
        ("What's new", ""),
        ("1. Install", ""),
        ("Größe", ""),
        ("Größe { #size }", "size"),
    ],
)
def test_an_anchor_is_given_only_where_the_generators_agree(heading, anchor):
    [passage] = cut(f"## {heading}\nText.")
    assert passage.anchor == anchor
    assert "{" not in passage.headings[-1]
