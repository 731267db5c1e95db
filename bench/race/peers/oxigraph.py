"""Oxigraph's on-disk store behind a bare SELECT endpoint.

usage: oxigraph.py load DIR FILE | serve DIR PORT
"""
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

from pyoxigraph import QueryResultsFormat, Store


class Endpoint(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        query = parse_qs(urlsplit(self.path).query)["query"][0]
        body = store.query(query).serialize(format=QueryResultsFormat.CSV)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


action, folder, argument = sys.argv[1:]
store = Store(folder)
if action == "load":
    store.bulk_load(path=argument)
    store.optimize()
else:
    HTTPServer(("127.0.0.1", int(argument)), Endpoint).serve_forever()
