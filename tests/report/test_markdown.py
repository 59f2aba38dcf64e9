from markdown_it import MarkdownIt

from modelrace.report.markdown import results_as_markdown
from support import row

HOSTILE = "a|b <script>x</script> [link](x) *bold* `code`\n# heading &amp;"


def test_users_text_stays_text():
    rows = [row("eager", "failed", model=HOSTILE, reason=HOSTILE, contestant=HOSTILE, threads=1)]
    html = MarkdownIt().enable("table").render(results_as_markdown(rows))
    assert not any(tag in html for tag in ("<script", "<a ", "<em", "<code", "<h1"))
    assert html.count("a|b &lt;script&gt;") == 4 and html.count("<td") == html.count("<th ")
