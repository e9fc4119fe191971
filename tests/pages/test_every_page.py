import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.support.routes import rows_of
from wiki.selectors.backtests import latest_run
from wiki.services.backtests import run_backtest, start_backtest

pytestmark = pytest.mark.pages

# One load serves all three looks. Only colours differ between the themes.
AUDIT = """async (withSidebar) => {
  const faults = [], context = {exclude: withSidebar ? [] : ["#sidebar"]};
  for (const [theme, only] of [["light", {}], ["dark", {runOnly: ["color-contrast", "link-in-text-block"]}]]) {
    document.documentElement.dataset.theme = theme;
    for (const each of document.getAnimations()) each.cancel();
    const {violations} = await axe.run(context, {resultTypes: ["violations"], preload: false, ...only});
    for (const {id, impact, nodes} of violations)
      if (["serious", "critical"].includes(impact)) faults.push(`${theme}: ${id}: ${nodes[0].html.slice(0, 150)}`);
  }
  return faults;
}"""
WIDE, PHONE = {"width": 1360, "height": 900}, {"width": 390, "height": 844}


def whole_pages(client, world):
    """Redirects, downloads and htmx's fragments are left out."""
    for row in rows_of("pages", "others", method="GET"):
        path = row.fill(world)[0]
        reply = None if path.startswith("/v1") or path == "/reference" else client.get(path)
        if reply and reply.status_code != 302 and reply.getvalue().lstrip().lower().startswith(b"<!doctype"):
            yield row, path


def test_no_page_has_a_serious_fault_in_either_theme_or_overflows_a_phone(
    open_page, live_server, owner, world
):
    start_backtest(actor=owner.actor)  # or its page would start one, and load again in mid-audit
    run_backtest(latest_run(owner.actor).pk)
    pages, page, faults = list(whole_pages(owner.client, world)), open_page(owner), []
    page.add_init_script(Axe().axe_script)
    for index, (row, path) in enumerate(pages):
        page.set_viewport_size(WIDE)
        page.goto(live_server.url + path)
        faults += [f"{row}: {fault}" for fault in page.evaluate(AUDIT, index == 0)]
        page.set_viewport_size(PHONE)
        if (width := page.evaluate("document.documentElement.scrollWidth")) > PHONE["width"]:
            faults.append(f"{row}: {width} px wide on a phone")
    assert len(pages) > 80
    assert not faults, "\n".join(faults)
