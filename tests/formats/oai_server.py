"""A repository on loopback, written from the specification of OAI-PMH 2.0."""

import json
from base64 import b64decode, b64encode
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape

PAGE = 10
SETS = ["maths", "physics", "physics:gravity"]
DAYS, SECONDS = "YYYY-MM-DD", "YYYY-MM-DDThh:mm:ssZ"


@dataclass
class Record:
    identifier: str
    datestamp: str = "2020-01-01T00:00:00Z"
    metadata: str | None = None  # None if it is deleted
    set: str = "maths"

    def xml(self, granularity):
        status = ' status="deleted"' * (self.metadata is None)
        header = (
            f"<header{status}><identifier>{self.identifier}</identifier><datestamp>"
            f"{self.datestamp[: len(granularity)]}</datestamp>"
            f"<setSpec>{self.set}</setSpec></header>"
        )
        body = "" if self.metadata is None else f"<metadata>{self.metadata}</metadata>"
        return f"<record>{header}{body}</record>"


def dublin_core(**elements):
    listed = {name: [v] if isinstance(v, str) else v for name, v in elements.items()}
    body = "".join(f"<dc:{n}>{escape(v)}</dc:{n}>" for n, values in listed.items() for v in values)
    return (
        '<oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/" '
        f'xmlns:dc="http://purl.org/dc/elements/1.1/">{body}</oai_dc:dc>'
    )


class Error(Exception):
    """Its argument is one of the protocol's codes."""


class OaiServer(ThreadingHTTPServer):
    def __init__(self, records, granularity=SECONDS, prefixes=("oai_dc",)):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.records, self.granularity, self.prefixes = records, granularity, prefixes
        self.url = f"http://127.0.0.1:{self.server_port}/oai"
        self.now = "2021-06-01T12:00:00Z"
        self.identified_at = None  # the time in a cached answer to Identify
        self.requests, self.faults = [], {}  # (status, body, headers), by a page's number
        self.tokens_since = 0  # earlier ones have expired

    def __enter__(self):
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def pages_asked(self):
        return [asked for asked in self.requests if asked.get("verb") == "ListRecords"]

    def answer(self, verb="", **asked):
        if "resumptionToken" in asked and len(asked) > 1:
            raise Error("badArgument")
        match verb:
            case "Identify":
                policy = "<deletedRecord>persistent</deletedRecord>"
                return f"{policy}<granularity>{self.granularity}</granularity>"
            case "ListMetadataFormats":
                form = "<metadataFormat><metadataPrefix>{}</metadataPrefix></metadataFormat>"
                return "".join(map(form.format, self.prefixes))
            case "ListSets":
                asked, start = self._resumed(asked)
                sets = [f"<set><setSpec>{spec}</setSpec></set>" for spec in SETS]
                return self._page(sets, asked, start, size=2)
            case "ListRecords":
                asked, start = self._resumed(asked)
                return self._page(self._matching(asked), asked, start, PAGE)
        raise Error("badVerb")

    def _matching(self, asked):
        since, spec = asked.get("from", ""), asked.get("set")
        if len(since) not in (0, len(DAYS), len(self.granularity)) or "metadataPrefix" not in asked:
            raise Error("badArgument")
        if asked["metadataPrefix"] not in self.prefixes:
            raise Error("cannotDisseminateFormat")
        found = [one for one in self.records if one.datestamp >= since]
        if not (found := [r for r in found if not spec or f"{r.set}:".startswith(f"{spec}:")]):
            raise Error("noRecordsMatch")
        return [record.xml(self.granularity) for record in found]

    def _resumed(self, asked):
        if "resumptionToken" not in asked:
            return asked, 0
        asked, start, issued = json.loads(b64decode(asked["resumptionToken"].removeprefix("a+b&")))
        if issued < self.tokens_since:
            raise Error("badResumptionToken")
        return asked, start

    def _page(self, items, asked, start, size):
        body, place = (
            "".join(items[start : start + size]),
            [asked, start + size, len(self.requests)],
        )
        token = "a+b&" + b64encode(json.dumps(place).encode()).decode()  # it must be escaped
        token = escape(token) if start + size < len(items) else ""
        tag = f'<resumptionToken completeListSize="{len(items)}" cursor="{start}">'
        return body + f"{tag}{token}</resumptionToken>" * bool(token or start)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, address = self.server, urlsplit(self.path)
        server.requests.append(asked := dict(parse_qsl(address.query)))
        try:
            answer = "<{0}>{1}</{0}>".format(asked.get("verb"), server.answer(**asked))
        except Error as error:
            answer = f'<error code="{error}">As the protocol says</error>'
        now = (asked.get("verb") == "Identify" and server.identified_at) or server.now
        body = (
            '<?xml version="1.0" encoding="UTF-8"?><OAI-PMH xmlns="http://www.openarchives.org/'
            f'OAI/2.0/"><responseDate>{now}</responseDate><request>{server.url}</request>'
            f"{answer}</OAI-PMH>"
        )
        status, headers = 200, {}
        if address.path != "/oai":
            body = "<!doctype html><title>Our repository</title><p>Welcome"
        elif asked.get("verb") == "ListRecords" and len(server.pages_asked) in server.faults:
            status, body, headers = server.faults[len(server.pages_asked)]
        self.send_response(status)
        for name, value in (headers | {"Content-Type": "text/xml"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode(errors="surrogateescape"))

    def log_message(self, *_):
        pass
