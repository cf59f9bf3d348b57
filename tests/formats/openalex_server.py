"""A local stand-in for OpenAlex's API, written from its documentation."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

KEY = "a-secret-key"


class OpenAlexServer(HTTPServer):
    def __init__(self, works):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.works, self.requests = works, []
        self.faults = {}  # by the request's number: a status, a body and headers
        self.merged = {}
        self.is_paid = False

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, path, query):
        self.requests.append(query | {"path": path})
        if fault := self.faults.get(len(self.requests)):
            return fault
        if path == "/works":
            return self._list(query)
        id = path.removeprefix("/works/")
        if id in self.merged:
            return 301, {}, {"Location": f"/works/{self.merged[id]}"}
        found = [work for work in self.works if work["id"].endswith(f"/{id}")]
        return (200, _selected(found[0], query), {}) if found else (404, {"error": "Not found"}, {})

    def _list(self, query):
        if query.get("api_key") != KEY:
            return 401, {"error": f"Invalid key: {query.get('api_key')}"}, {}
        if not 1 <= (size := int(query.get("per_page", 25))) <= 100:
            return 400, {"error": "per_page is at most 100"}, {}
        works = self.works
        for name, value in (part.split(":", 1) for part in query["filter"].split(",")):
            if name == "from_updated_date" and not self.is_paid:
                return 429, {"error": "Plan upgrade required"}, {}
            if name in ("from_publication_date", "from_updated_date"):
                works = [work for work in works if work.get(name[5:], "") >= value]
            elif name == "topics.id":
                topic = {"id": f"https://openalex.org/{value}"}
                works = [work for work in works if topic in work.get("topics", [])]
            elif name != "type":
                return 400, {"error": "Invalid filter", "message": f"Unknown field: {name}"}, {}
        start = 0 if query["cursor"] == "*" else int(base64.b64decode(query["cursor"]))
        results = [_selected(_cut(work), query) for work in works[start : start + size]]
        cursor = base64.b64encode(b"%d" % (start + len(results))).decode() if results else None
        return 200, {"meta": {"count": len(works), "next_cursor": cursor}, "results": results}, {}


def _cut(work):
    if len(work["authorships"]) <= 100:
        return work
    return work | {"authorships": work["authorships"][:100], "is_authors_truncated": True}


def _selected(work, query):
    return {key: work.get(key) for key in query["select"].split(",")} if "select" in query else work


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        status, body, headers = self.server.answer(url.path, dict(parse_qsl(url.query)))
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *_):
        pass
