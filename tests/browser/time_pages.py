"""Times one page of each kind on a running server: time_pages.py "$(stemma console --as USER)" [VIEW]...

A view is an address to start from besides the overview, such as "/console/search?q=late".
"""

import html
import re
import statistics
import sys
import time
import urllib.request
from urllib.error import HTTPError
from urllib.parse import parse_qs, urljoin, urlsplit

REPEATS = 11


def main(link: str, *views: str) -> None:
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
    browser.open(link).close()

    def fetch(address: str) -> tuple[float, str]:
        start = time.perf_counter()
        with browser.open(urljoin(link, address)) as response:
            body = response.read().decode()
        return (time.perf_counter() - start) * 1000, body

    print("| Page | First, ms | Median, ms |\n|---|---|---|")
    waiting, seen = [*views, "/console"], set()
    while waiting:
        address = waiting.pop(0)
        parts = urlsplit(address)
        kind = " ".join([parts.path, *sorted(parse_qs(parts.query).keys() - {"asker", "id", "cursor"})])
        if kind in seen and address not in views:
            continue
        seen.add(kind)
        try:
            first, body = fetch(address)
        except HTTPError as error:
            print(f"| {kind} | status {error.code} | |")
            continue
        print(f"| {kind} | {first:.0f} | {statistics.median(fetch(address)[0] for _ in range(REPEATS)):.0f} |")
        waiting += map(html.unescape, re.findall(r'<a [^>]*href="(/console[^"#]*)', body))


if __name__ == "__main__":
    main(*sys.argv[1:])
