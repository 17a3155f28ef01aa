import json

import httpx

from tests.browser.driver import ROOT


def test_the_wheel_passes_on_the_licence_of_each_package_that_the_page_bundles(site):
    notices = httpx.get(f"{site}third-party-notices.txt", trust_env=False, timeout=60).text
    packages = json.loads((ROOT / "frontend/package.json").read_text())["dependencies"]
    for name in [*packages, "d3-scale"]:
        licence = next((ROOT / "frontend/node_modules" / name).glob("LICENSE*"))
        assert f"\n{name} " in notices and licence.read_text().strip() in notices


def test_katex_s_fonts_come_with_their_own_licence(site):
    notices = httpx.get(f"{site}third-party-notices.txt", trust_env=False, timeout=60).text
    section = notices.partition("\nKaTeX's fonts\n")[2]
    assert "SIL OPEN FONT LICENSE Version 1.1" in section
    fonts = list((ROOT / "frontend/node_modules/katex/dist/fonts").glob("*.woff2"))
    assert fonts
    for font in fonts:
        assert f"Reserved Font Name {font.name.partition('-')[0]}." in section
