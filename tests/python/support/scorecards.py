"""Reads a scorecard without a browser."""

import json
import re
import zlib
from base64 import b64decode
from html import unescape


def first_screen(path):
    """The text that a reader without JavaScript sees."""
    page = path.read_text(encoding="utf-8").partition("<body>")[2]
    shown = re.split(r"<template|<script", page, maxsplit=1)[0]
    shown = re.sub(r"(?s)<p [^>]* hidden>.*?</p>", "", shown)
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", shown)).split())


def packed_data(path):
    """All that the page's scripts can show, by the id of its element."""
    parts = re.findall(r'<script type="text/plain" id="([^"]+)">([^<]*)', path.read_text(encoding="utf-8"))
    return {name: json.loads(zlib.decompress(b64decode(text))) for name, text in parts if name != "plotly"}


def shown_rules(path):
    return {rule["name"]: rule for rule in packed_data(path)["data"]["rules"]}
