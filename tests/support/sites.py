"""Small sites, and a loopback server for them."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return folder


def page(title, *hrefs, language="en"):
    links = "".join(f'<a href="{href}">more</a>' for href in hrefs)
    return f'<html lang="{language}"><nav>{links}</nav><h1>{title}</h1><p>About {title}.'


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.server.open.wait()
        reply = self.server.replies.get(self.path) or self.server.replies.get("*")
        if not reply:
            return super().do_GET()
        status, headers, body = reply
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        return self.wfile.write(body)

    def log_request(self, code="-", size="-"):
        self.server.statuses.append(int(code))

    def log_message(self, *_):
        pass


@contextmanager
def serving(folder):
    """`replies` has those that are no files, and clearing `open` holds all back."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.asked = []
        server.statuses = []
        server.replies = {}
        server.open = threading.Event()
        server.open.set()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.open.set()
            server.shutdown()
