"""Copying a site from its address."""

import gzip

import pytest

from rarm.bot.responders.knowledge.sites import crawl, fetching, open_pages
from rarm.bot.responders.knowledge.sites.copy import copy_age, copy_path
from rarm.bot.responders.knowledge.sites.crawl import copy_site
from rarm.model import RarmError
from support.sites import page, serving, write_files

HTML = {"Content-Type": "text/html"}
PAGES = {
    "docs/index.html": page("Home", "a.html", "b"),
    "docs/a.html": page("A"),
    "docs/b/index.html": page("B"),
}


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setattr(fetching, "PAUSE_SECONDS", 0)
    with serving(write_files(tmp_path, PAGES)) as server:
        server.docs = f"{server.url}/docs"
        yield server


def copied(site):
    with open_pages(site.docs, None) as pages:
        return {file.path: text for file in pages if (text := file.text())}


def sitemap(*urls, kind="urlset"):
    return f"<{kind}>{''.join(f'<loc>{url}</loc>' for url in urls)}</{kind}>"


async def test_it_stays_within_the_origin_and_the_path(site, tmp_path, caplog):
    with serving(tmp_path) as other:
        away = f"{other.url}/docs/a.html"
        hrefs = away, "../x.html", "%2e%2e/x.html", "..%2fx.html", "/docs-x/", "?q=1", "a.zip"
        home = page("Home", *hrefs, "out", "up", "loop", "http://[", "mailto:a@b", "a.html#top")
        write_files(tmp_path, {"docs/index.html": home, "robots.txt": f"Sitemap: {away}"})
        for name, target in {"out": away, "up": "/x.html", "loop": "loop"}.items():
            site.replies[f"/docs/{name}"] = 302, {"Location": target}, b""
        await copy_site(site.docs)
    assert other.asked == []
    assert f"Left out 3 of the pages, such as {site.docs}/out," in caplog.text
    within = "", "sitemap.xml", "a.html", "out", "up", "loop"
    assert set(site.asked) == {"/robots.txt", *(f"/docs/{path}" for path in within)}
    assert list(copied(site)) == ["", "a.html"]


async def test_a_sitemap_takes_the_place_of_the_links(site, tmp_path):
    listed = f"{site.docs}/a.html", f"{site.docs}/de/a.html", f"{site.url}/x.html"
    index = sitemap(f"{site.docs}/part.xml", kind="sitemapindex")
    write_files(tmp_path, {"docs/sitemap.xml": index, "docs/part.xml": sitemap(*listed)})
    await copy_site(site.docs)
    assert site.asked[3:] == ["/docs/", "/docs/a.html"]


async def test_a_page_in_another_language_is_left_out(site, tmp_path):
    write_files(tmp_path, {"docs/a.html": page("A", language="de")})
    await copy_site(site.docs)
    assert list(copied(site)) == ["", "b/"]


async def test_it_honours_robots_txt(site, tmp_path):
    write_files(tmp_path, {"robots.txt": "User-agent: *\nDisallow: /*a.html$"})
    await copy_site(site.docs)
    assert "/docs/a.html" not in site.asked
    write_files(tmp_path, {"robots.txt": "User-agent: rarm-bot\nDisallow: /"})
    with pytest.raises(RarmError, match=r"robots\.txt forbids"):
        await copy_site(site.docs)


async def test_only_changed_pages_come_again_and_a_deleted_one_goes(site, tmp_path):
    await copy_site(site.docs)
    (tmp_path / "docs/a.html").unlink()
    await copy_site(site.docs)
    assert 304 in site.statuses
    assert list(copied(site)) == ["", "b/"]


@pytest.mark.parametrize("path", ["*", "/docs/", "/docs/b/"])
async def test_an_outage_loses_nothing(site, path):
    await copy_site(site.docs)
    before = copied(site)
    site.replies[path] = 503, {}, b""
    if path == "/docs/b/":
        await copy_site(site.docs)
    else:
        with pytest.raises(RarmError, match="status 503"):
            await copy_site(site.docs)
    assert copied(site) == before


async def test_a_page_is_bounded_after_decompression(site, caplog):
    packed = gzip.compress(b"word " * 1_100_000)
    site.replies["/docs/a.html"] = 200, HTML | {"Content-Encoding": "gzip"}, packed
    await copy_site(site.docs)
    assert list(copied(site)) == ["", "b/"]
    assert "a.html: a page can have at most" in caplog.text


@pytest.mark.parametrize(("limit", "value"), [("MAX_PAGES", 1), ("MAX_SITE_BYTES", 10)])
async def test_a_site_is_bounded(site, monkeypatch, caplog, limit, value):
    monkeypatch.setattr(crawl, limit, value)
    await copy_site(site.docs)
    assert list(copied(site)) == [""]
    assert "Read only a part" in caplog.text


async def test_the_time_is_bounded_and_the_old_pages_stay(site, monkeypatch, caplog):
    await copy_site(site.docs)
    monkeypatch.setattr(crawl, "MAX_SECONDS", 0.05)
    site.open.clear()
    await copy_site(site.docs)
    assert len(copied(site)) == len(PAGES)
    assert "Read only a part" in caplog.text


async def test_a_wrong_address_is_explained(site):
    with pytest.raises(RarmError, match=r"found no page at .*/nowhere/"):
        await copy_site(f"{site.url}/nowhere")
    site.replies["/docs/"] = 301, {"Location": "/manual/"}, b""
    with pytest.raises(RarmError, match=r"leads to .*/manual/: give that address"):
        await copy_site(site.docs)
    assert copy_age(site.docs) is None


async def test_a_page_is_decoded_as_the_server_says(site):
    headers = {"Content-Type": "text/html; charset=koi8-r"}
    site.replies["/docs/a.html"] = 200, headers, "Привет".encode("koi8-r")
    await copy_site(site.docs)
    assert copied(site)["a.html"] == "Привет"


async def test_a_damaged_copy_is_made_anew(site):
    await copy_site(site.docs)
    copy_path(site.docs).write_bytes(b"damaged")
    assert copy_age(site.docs) is None
    await copy_site(site.docs)
    assert len(copied(site)) == len(PAGES)
