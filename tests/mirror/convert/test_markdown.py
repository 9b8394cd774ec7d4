import pytest

from wikimem.config.errors import InputError
from wikimem.mirror.convert.links import is_page, page_stem
from wikimem.mirror.convert.markdown import convert_markdown


@pytest.mark.parametrize(
    "text",
    [
        "Title\n=====\n\n*  odd   spacing  \n+ [link](../a.md 'T')\n\n\n|a|b|\n|-|-|\n",
        "---\n\nAfter a rule.\n\n---\n\nAfter another.\n",
        "---\nWarning: never deploy on Friday.\n---\nMore.\n",
        "---\nDeploy rule: not on Friday\n---\nMore.\n",
        "---\n# Heading\n\nowner: see below\n\nSome prose here.\n---\n",
        "---\n- one\n- two\n---\n",
        "---\nowner: dana\n\nNever closed.\n",
        "{\nnot json\n}\n",
        "Set ${{ secrets.X }} or {{ name }}; 50%% of [[ -f x ]], a[[1]] and {a: 1}.\n",
        "```\n{% include x %} <%= y %> [[Z]] %%c%%\n```\n\n`{{ page.title }}`\n",
        '```js\nimport Tabs from "@theme/Tabs";\n```\n\nReturn a List<String>.\n',
        "> [!NOTE]\n> GitHub's own alert.\n\n- [ ] task\n",
    ],
)
def test_plain_markdown_passes_byte_for_byte(text):
    assert convert_markdown(text, path="a.md").text == text


@pytest.mark.parametrize(
    "header",
    [
        "---\ntitle: Rules\nowner: '@dana'\n---\n",
        "\ufeff---\r\nTitle: Rules\r\nOWNER: @dana\r\n---\r\n",
        "---\ntitle: Rules\nnote: ports: see below\nowners:\n\t- @dana\n...\n",
        "---\ntitle: &t Rules\nx: *t\ntitle: Rules\nowner: [@dana]\non: 2026-02-30\n---\n",
        "---\ntitle: Rules\nowner: '@dana'\nx: " + "[" * 30_000 + "\n---\n",
        "---\ntitle:Rules\nowner:@dana\n---\n",
        '+++\ntitle = "Rules"\ndate = 2026-01-01\n[extra]\nOwner = "@dana"\n+++\n',
        "+++\ntitle = Rules\nowner = @dana\n+++\n",
    ],
    ids=range(8),
)
def test_a_sloppy_header_reads_like_a_clean_one(header):
    page = convert_markdown(header + "Use port 80.")
    assert (page.title, page.text, page.declared.owner) == ("Rules", "# Rules\n\nUse port 80.\n", "@dana")


def test_a_title_is_added_only_where_the_body_has_none():
    assert convert_markdown("---\ntitle: A\n---\n# B\n")[:2] == ("A", "# B\n")
    assert convert_markdown("Text.\n", path="Name.md")[:2] == (None, "Text.\n")


@pytest.mark.parametrize(
    ("path", "source", "text"),
    [
        ("a.html.md.erb", "<%= warning_text('Don\\'t.') %><%# hidden %>", "**Warning:** Don't."),
        (
            "a.html.md.erb",
            "<%= link_to 'A', 'https://a.org' %> <%= list(x) %>",
            "[A](https://a.org) [Not mirrored: the template code list(x)]",
        ),
        ("a.html.erb", "<p><%= link_to 'A', '/a?b&c' %> <%= image_tag 'i.png' %></p>", "[A](/a?b&c) ![](i.png)"),
        ("a.md.erb", "<%= partial 'nowhere' %>", "[Not mirrored: nowhere]"),
        ("a.html.erb", "<h2><%= current_page.data.title %></h2>\n<ul><li>x</li></ul>", "## T\n\n- x"),
        ("a.md", '{{ page.title }}: [x]({% page "/x/" %}) in {% slack_channel "ops" %}', "T: [x](/x/) in #ops"),
        ("a.md", "a\n\n{% comment %}\nhidden\n{% endcomment %}\n\nb", "a\n\nb"),
        ("a.md", "{% raw %}{{ page.title }} {% x %}{% endraw %}", "{{ page.title }} {% x %}"),
        ("a.md", '{% alert "Careful" %}\nNo Fridays.\n{% endalert %}', "**Alert:** Careful\nNo Fridays."),
        ("a.md", "{% if beta %}A{% else %}B{% endif %}", "[if beta]A[else]B[end if]"),
        ("a.md", '{% include note.html content="No Fridays." %}', "[Not mirrored: note.html] No Fridays."),
        ("a.md", "{% highlight sh %}\necho {{ page.title }}\n{% endhighlight %}", "```sh\necho {{ page.title }}\n```"),
        ("a.md", '[x]({{< ref "b.md" >}}) {{% note %}}Mind.{{% /note %}}', "[x](b.md) **Note:** Mind."),
        (
            "a.md",
            '{{< figure src="a.png" caption="Flow" >}} {{< youtube abc >}}',
            "![Flow](a.png) [Not mirrored: youtube: abc]",
        ),
        ("a.md", "{{generator:teams}}", "[Not mirrored: generated content (teams)]"),
        ("a.mdx", 'import {\n  A,\n} from "a"\n\n{/* x */}\n<Tab label="Mac">\nbrew\n</Tab>', "**Mac**\nbrew"),
        (
            "a.mdx",
            "import the data from 'the old system' first.\n\n<Chart />",
            "import the data from 'the old system' first.\n\n[Not mirrored: Chart]",
        ),
        ("a.mdx", "<Steps>\n    <Step>\n\n    Run it.\n\n    </Step>\n</Steps>", "Run it."),
        ("a.md", "[[Run book#Deploy|how]] ![[a.png|200]]", "[how](Run%20book.md#Deploy) ![a.png](a.png)"),
        (
            "a.md",
            "![[Ports]]\n\n> [!warning]- Mind\n> this",
            "[Not mirrored: embedded page Ports](Ports.md)\n\n> **Warning:** Mind\n> this",
        ),
        ("a.md", "[[_TOC_]]\n\n* TOC\n{:toc}\n\n[[Site|https://a.org]]{: .button}", "[Site](https://a.org)"),
        (
            "a.md",
            "a\n<table>\n<tr><th>A<th>B\n<tr><td>`<x>`<td>**b**",
            "a\n\n| A | B |\n| --- | --- |\n| `<x>` | **b** |",
        ),
        (
            "a.md",
            'import Tabs from "@theme/Tabs";\n\n'
            '<Tabs groupId="os">\n<TabItem value="m" label="Mac">\nbrew\n</TabItem>\n</Tabs>',
            "**Mac**\nbrew",
        ),
        ("a.md", '{% hint style="danger" %}\nNo.\n{% endhint %}', "**Danger:**\nNo."),
        ("a.md", '{{% alert title="Warning" color="warning" %}}No.{{% /alert %}}', "**Warning:** No."),
        ("a.md", '{% embed url="https://a.org/v" %}', "[Not mirrored: embed](https://a.org/v)"),
        ("a.md", '{% content-ref url="b.md" %}\n[B](b.md)\n{% endcontent-ref %}', "[B](b.md)"),
        ("a.md", '{{< term text="Pods" term_id="pod" >}} [x]({{< relref path="b.md" >}})', "Pods [x](b.md)"),
        ("a.mdx", '<Card title="Deploy" icon="x" href="/deploy">How.</Card>', "**[Deploy](/deploy)** How."),
        ("a.mdx", 'See <Link to="/a">this</Link>. <FAQ />', "See [this](/a). [Not mirrored: FAQ]"),
        ("a.md", "<!-- toc -->\n\n- [A](#a)\n  1. [B [c]](#b)\n\n<!-- tocstop -->\n\n## A", "## A"),
        ("a.md", "<!-- toc -->\n- [A](#a)\nNever on Friday.\n<!-- /toc -->", "- [A](#a)\nNever on Friday."),
        ("a.md", "| a<p><p>b | c<div>d</div> | a <p> tag |", "| a<br>b | c d | a <p> tag |"),
        ("a.md", 'Press <button class="x">Save</button>.', "Press Save."),
        ("a.md", '<h2 id="a">A</h2>\n<pre>\n<b>x</b> &lt;y&gt;\n</pre>', "## A\n\n```\nx <y>\n```"),
    ],
)
def test_a_tag_leaves_its_words_or_a_placeholder(path, source, text):
    assert convert_markdown(f"---\ntitle: T\n---\n{source}\n", path=path).text == f"# T\n\n{text}\n"


def test_relative_links_are_mapped_and_others_are_not():
    source = '[a](b.md "T") ![i](<c d.png>) [e](#f) [g](https://g.org) `[h](i)`\n\n[j]: ../k.md\n[Note]: plain words\n'
    assert convert_markdown(source, link=lambda target: f"/w/{target}").text == (
        '[a](/w/b.md "T") ![i](/w/c%20d.png) [e](#f) [g](https://g.org) `[h](i)`\n\n'
        "[j]: /w/../k.md\n[Note]: plain words\n"
    )


def test_partials_are_included_but_loops_and_other_files_are_not():
    files = {"source/parts/_call.md": "Call Bo. {% include loop.md %}", "_includes/loop.md": "{% include loop.md %}"}
    source = "<%= partial 'parts/call' %>\n\n{% include .env %}\n"
    page = convert_markdown(source, path="source/ops/a.html.md.erb", include=(files | {".env": "KEY=1"}).get)
    assert page.text == "Call Bo. [Not mirrored: loop.md]\n\n[Not mirrored: .env]\n"


@pytest.mark.parametrize("tag", ["{{#include ../call.md}}", "<!--@include: ../call.md-->", '--8<-- "call.md"'])
def test_each_generator_s_include_brings_its_text_or_a_placeholder(tag):
    assert convert_markdown(tag, path="ops/a.md", include={"call.md": "Call Bo."}.get).text == "Call Bo.\n"
    assert convert_markdown(tag, path="ops/a.md").text.startswith("[Not mirrored: ")


def test_a_page_about_deprecated_software_stays_and_says_so():
    page = convert_markdown("---\ntitle: GET /v1/users\ndeprecated: true\n---\nLists users.\n")
    assert (page.text, page.declared.withdrawn) == ("# GET /v1/users\n\n**Deprecated.**\n\nLists users.\n", None)


def test_partials_cannot_multiply_a_page_past_the_limit():
    with pytest.raises(InputError, match="5 MiB"):
        convert_markdown("{% include a.md %}" * 9, include=lambda path: "word " * 200_000)


def test_page_names_lose_all_their_suffixes():
    names = ["a/x.md", "x.MARKDOWN", "x.html.md.erb", "x.html.erb", "x.html.html.md", "x.mdx"]
    assert {(is_page(name), page_stem(name)) for name in names} == {(True, "x")}
    assert page_stem("v1.2.md") == "v1.2"
    assert not any(map(is_page, ["x.png", "x.js.erb", "md"]))
