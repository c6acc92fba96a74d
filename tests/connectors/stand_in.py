"""A stand-in for Discord on loopback: the calls that the grader makes, and a second server for the files."""

import json
import logging
import threading
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import count

from flask import Flask, Response, jsonify, request
from werkzeug.serving import make_server

TOKEN = "sample.token-of-the_stand-in"
GUILD, CHANNEL, FORUM, BOT, OWNER = 10, 20, 30, 40, 50
TEXT_TYPE, PUBLIC_THREAD, PRIVATE_THREAD, FORUM_TYPE = 0, 11, 12, 15
ON_TIME = datetime(2027, 3, 10, 18, tzinfo=UTC)
EPOCH_MS = 1420070400000


def user(number, name, **more):
    empty = dict.fromkeys(("avatar", "global_name", "primary_guild"))
    return (
        {"id": str(number), "username": name, "discriminator": "0", "public_flags": 0, "flags": 0}
        | empty
        | more
    )


def error(status, code, message="Refused"):
    return jsonify(code=code, message=message), status


def too_many(seconds=0.01):
    return jsonify({"message": "Slow down", "retry_after": seconds, "global": False}), 429


class StandIn:
    """Set `before` or `after` to a function of the request, whose reply, if it gives one, is sent instead."""

    def __init__(self):
        self._numbers = count(1)
        self._servers = [
            make_server("127.0.0.1", 0, app, threaded=True) for app in (self._api(), self._cdn())
        ]
        self.url, self.files_url = (f"http://127.0.0.1:{server.port}" for server in self._servers)
        self.url += "/api/v10"
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        for server in self._servers:
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        self.reset()

    def reset(self):
        self.users = {"sample.instructor": user(OWNER, "sample.instructor")}
        self.messages, self.threads, self.contents = {CHANNEL: [], FORUM: []}, {}, {}
        self.private, self.closed, self.nonces = {}, {}, {}
        self.members = {}  # usernames by thread, besides those who have posted in it
        self.has_intent = self.reads_history = self.manages_threads = True
        self.lists_members = False
        self.before = self.after = self.before_file = lambda request: None
        self.signature, self.calls, self.file_headers = 0, Counter(), []
        self.now = ON_TIME

    def stop(self):
        for server in self._servers:
            server.shutdown()

    # What people do

    def post(self, name, files=(), text="", at=None, place=CHANNEL, **more):
        self.now = at or self.now + timedelta(seconds=1)
        author = self.users.setdefault(name, user(1000 + len(self.users), name))
        message = self._message(author, place, text, files) | more
        self.messages[place].append(message)
        return message

    def forward(self, name, original, **more):
        kept = ("type", "content", "mentions", "mention_roles", "attachments", "embeds", "timestamp")
        snapshot = {key: original[key] for key in (*kept, "edited_timestamp", "flags", "components")}
        reference = {"type": 1, "channel_id": original["channel_id"], "message_id": original["id"]}
        return self.post(name, message_reference=reference, message_snapshots=[{"message": snapshot}], **more)

    def reply(self, name, original, files=(), text=""):
        reference = {"type": 0, "channel_id": original["channel_id"], "message_id": original["id"]}
        replying = {"type": 19, "message_reference": reference, "referenced_message": original}
        return self.post(name, files, text, place=int(original["channel_id"]), **replying)

    def edit(self, message, at, files=(), **changed):
        self.now = at
        message |= changed | {"edited_timestamp": at.isoformat()}
        message["attachments"] += self._attachments(files)

    def rename(self, name, new_name):
        self.users[new_name] = self.users.pop(name)
        self.users[new_name]["username"] = new_name

    def delete(self, message):
        self.messages[int(message["channel_id"])].remove(message)

    def thread(self, parent=CHANNEL, kind=PUBLIC_THREAD, archived=False):
        number = self._snowflake()
        archived_at = (ON_TIME + timedelta(minutes=len(self.threads))).isoformat()
        metadata = {"archived": archived, "archive_timestamp": archived_at, "locked": False}
        self.threads[number] = self._channel(number, kind) | {
            "parent_id": str(parent),
            "owner_id": str(OWNER),
            "thread_metadata": metadata | {"auto_archive_duration": 1440},
            **dict.fromkeys(("message_count", "member_count", "total_message_sent"), 1),
        }
        self.messages[number] = []
        return number

    def from_bot(self, name, place=None):
        """The bot's messages in the account's private channel, or in that place."""
        messages = self.messages.get(place or self.private.get(self.users[name]["id"]), [])
        return [message for message in messages if message["author"].get("bot")]

    def inbox(self, name, place=None):
        """The text of each of those, and that of its file."""
        return [
            (m["content"], "".join(self.contents[file["id"]].decode() for file in m["attachments"]))
            for m in self.from_bot(name, place)
        ]

    # Discord's records

    def _snowflake(self):
        return (int(self.now.timestamp() * 1000) - EPOCH_MS << 22) + next(self._numbers)

    def _attachments(self, files):
        attachments = []
        for name, content in dict(files).items():
            number = str(self._snowflake())
            self.contents[number] = content.encode() if isinstance(content, str) else content
            url = f"{self.files_url}/attachments/{number}?hm=SIGNATURE"
            size = len(self.contents[number])
            attachments.append({"id": number, "filename": name, "size": size, "url": url, "proxy_url": url})
        return attachments

    def _message(self, author, place, text, files):
        return {
            "id": str(self._snowflake()),
            "channel_id": str(place),
            "author": author,
            "content": text,
            "attachments": self._attachments(files),
            "timestamp": self.now.isoformat(),
            "edited_timestamp": None,
            **dict.fromkeys(("type", "flags"), 0),
            **dict.fromkeys(("pinned", "mention_everyone", "tts"), False),
            **{key: [] for key in ("mentions", "mention_roles", "embeds", "components")},
        }

    def _channel(self, number, kind):
        return {"id": str(number), "type": kind, "flags": 0, "guild_id": str(GUILD), "name": "homework"}

    def _signed(self, reply):
        text = json.dumps(reply).replace("SIGNATURE", str(self.signature))
        return Response(text, mimetype="application/json")

    # The servers

    def _cdn(self):
        app = Flask("files")

        @app.get("/attachments/<number>")
        def file(number):
            self.file_headers.append(str(request.headers))
            if reply := self.before_file(request):
                return reply
            return self.contents[number] if request.args["hm"] == str(self.signature) else ("Gone", 404)

        return app

    def _api(self):
        app = Flask("api")

        def route(method, path):
            return app.route(f"/api/v10{path}", methods=[method])

        @app.before_request
        def guard():
            self.calls[request.endpoint] += 1
            request.get_data(parse_form_data=True)
            if request.headers.get("Authorization") != f"Bot {TOKEN}":
                return error(401, 0, "401: Unauthorized")
            return self.before(request)

        @app.after_request
        def spoil(reply):
            return app.make_response(self.after(request) or reply)

        @route("GET", "/oauth2/applications/@me")
        @route("GET", "/applications/@me")
        def application():
            flags = self.has_intent << 19
            counts = ("guild", "user_install", "user_authorization")
            unset = ("icon", "type", "team", "interactions_endpoint_url", "role_connections_verification_url")
            return {
                "id": str(BOT),
                "name": "Sample grader",
                "description": "",
                "verify_key": "00",
                "flags": flags,
                "flags_new": str(flags),
                "owner": self.users["sample.instructor"],
                "explicit_content_filter": 0,
                **dict.fromkeys(("bot_public", "bot_require_code_grant"), False),
                **dict.fromkeys(("redirect_uris", "eligible_oauth2_scopes"), ()),
                **{f"approximate_{name}_count": 1 for name in counts},
                **dict.fromkeys(unset),
            }

        @route("GET", "/channels/<int:number>")
        def channel(number):
            if number not in (CHANNEL, FORUM):
                return self.threads.get(number) or error(404, 10003)
            last = self.messages[number][-1]["id"] if self.messages[number] else None
            details = {"position": 0, "topic": None, "permission_overwrites": [], "last_message_id": last}
            return self._channel(number, FORUM_TYPE if number == FORUM else TEXT_TYPE) | details

        @route("GET", "/channels/<int:number>/messages")
        def history(number):
            if number not in self.messages:
                return error(404, 10003)
            before, limit = request.args.get("before", 2**64, int), request.args.get("limit", 50, int)
            older = [m for m in self.messages[number] if int(m["id"]) < before and self.reads_history]
            return self._signed(sorted(older, key=lambda m: -int(m["id"]))[: min(limit, 100)])

        @route("GET", "/channels/<int:number>/messages/<key>")
        def message(number, key):
            found = [message for message in self.messages[number] if message["id"] == key]
            return self._signed(found[0]) if found else error(404, 10008)

        @route("GET", "/channels/<int:number>/thread-members")
        def members(number):
            if not self.lists_members:
                return error(403, 50001)
            inside = {int(message["author"]["id"]) for message in self.messages[number]}
            inside |= {int(self.users[name]["id"]) for name in self.members.get(number, ())}
            joined = {"id": str(number), "join_timestamp": ON_TIME.isoformat(), "flags": 0}
            after = request.args.get("after", 0, int)
            return [joined | {"user_id": str(each)} for each in sorted(inside) if each > after]

        @route("GET", "/guilds/<int:_>/threads/active")
        def active(_):
            seen = [t for t in self.threads.values() if self.manages_threads or t["type"] == PUBLIC_THREAD]
            threads = [thread for thread in seen if not thread["thread_metadata"]["archived"]]
            return {"threads": threads, "members": [], "has_more": False}

        @route("GET", "/channels/<number>/threads/archived/<which>")
        def archived(number, which):
            if which == "private" and not self.manages_threads:
                return error(403, 50001)
            before = datetime.fromisoformat(request.args.get("before", "2100-01-01T00:00:00Z"))
            threads = [
                thread
                for thread in reversed(self.threads.values())
                if (thread["parent_id"], thread["type"] == PRIVATE_THREAD) == (number, which == "private")
                and thread["thread_metadata"]["archived"]
                and datetime.fromisoformat(thread["thread_metadata"]["archive_timestamp"]) < before
            ]
            return {"threads": threads[:100], "members": [], "has_more": len(threads) > 100}

        @route("GET", "/channels/<_>/users/@me/threads/archived/private")
        def joined(_):
            return {"threads": [], "members": [], "has_more": False}

        @route("POST", "/users/@me/channels")
        def open_private():
            account = request.json["recipient_id"]
            recipient = next(each for each in self.users.values() if each["id"] == account)
            if self.closed.get(recipient["username"]) == 400:
                return error(400, 50007)
            number = self.private.setdefault(account, self._snowflake())
            self.messages.setdefault(number, [])
            return {"id": str(number), "type": 1, "flags": 0, "recipients": [recipient]}

        @route("POST", "/channels/<int:number>/messages")
        def send(number):
            if any(self.private.get(self.users[name]["id"]) == number for name in self.closed):
                return error(403, 50007)
            payload = request.get_json(silent=True) or json.loads(request.form["payload_json"])
            assert payload["allowed_mentions"] == {"parse": []}
            if len(payload["content"]) > 2000 or len(payload["nonce"]) > 25:
                return error(400, 50035)
            if not (payload.get("enforce_nonce") and payload["nonce"] in self.nonces):
                files = {file.filename: file.read() for file in request.files.values()}
                sent = self._message(user(BOT, "grader", bot=True), number, payload["content"], files)
                self.messages[number].append(sent)
                self.nonces[payload["nonce"]] = sent
            return self.nonces[payload["nonce"]]

        return app
