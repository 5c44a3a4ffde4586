"""A client of `ibemu serve`, which holds every reply to the server's own OpenAPI file."""

import http.client
import json
from pathlib import Path
from urllib.parse import urlencode

import jsonschema
from harness import TIMEOUT_S


def as_json_schema(schema):
    """OpenAPI 3.0 has `nullable` where JSON Schema has a list of types."""
    if not isinstance(schema, dict):
        return schema
    plain = {key: as_json_schema(value) for key, value in schema.items()}
    return plain | {"type": [schema["type"], "null"]} if schema.get("nullable") else plain


def validate(value, response):
    (content,) = response["content"].values()
    jsonschema.Draft4Validator(as_json_schema(content["schema"])).validate(value)


class Server:
    def __init__(self, ibemu, *flags):
        self.record = ibemu.json("serve", "-d", *flags)
        self.port = self.record["port"]
        self.token = Path(self.record["token_file"]).read_text()
        self.read_token = Path(self.record["read_token_file"]).read_text()
        self.openapi = json.load(self.send("GET", "/v1/openapi.json", Authorization=None))
        self.used = {("get", "/v1/openapi.json")}

    def send(self, method, target, body=None, **headers):
        """A header of None is left out."""
        headers = {"Authorization": f"Bearer {self.token}", "Connection": "close"} | headers
        headers = {name.replace("_", "-"): value for name, value in headers.items() if value}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_S)
        connection.request(method, target, body, headers)
        return connection.getresponse()

    def refusal(self, status, *request, **headers):
        response = self.send(*request, **headers)
        reply = json.load(response)
        assert response.status == status, reply
        validate(reply, self.openapi["components"]["responses"]["failure"])
        return reply["error"]["message"]

    def open(self, method, route, /, **arguments):
        path = f"/v1/{route}"
        self.used.add((method.lower(), path))
        if method == "POST":
            response = self.send(method, path, json.dumps(arguments))
        else:
            response = self.send(method, f"{path}?{urlencode(arguments)}")
        assert response.status == 200, response.read()
        return response

    def promise(self, method, route):
        return self.openapi["paths"][f"/v1/{route}"][method.lower()]["responses"]["200"]

    def __call__(self, method, route, /, **arguments):
        reply = json.load(self.open(method, route, **arguments))
        validate(reply, self.promise(method, route))
        return reply

    def events(self, response):
        fields = {}
        for line in response:
            name, _, value = line.decode().rstrip("\n").partition(": ")
            fields[name] = value
            if line == b"\n" and "data" in fields:
                event = json.loads(fields.pop("data"))
                assert (str(event["id"]), event["type"]) == (fields["id"], fields["event"])
                validate(event, self.promise("GET", "events"))
                yield event
