"""A model that follows a script, over the wire formats of four coding assistants."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_TOKENS = {"input_tokens": 10, "output_tokens": 10}


class ScriptedModel(ThreadingHTTPServer):
    """Each step is a reply's text, or a tool's name and arguments. It listens on loopback."""

    def __init__(self, port, steps):
        super().__init__(("127.0.0.1", port), _Handler)
        self.steps, self.requests = list(steps), []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_step(self, request):
        if not _is_turn(request):
            return "A title"
        self.requests.append(request)
        return self.steps.pop(0) if self.steps else "The script is over."


def _is_turn(request):
    """Clients also ask for titles and summaries, and offer no tools then."""
    listed = request.get("input") if isinstance(request.get("input"), list) else []
    return any(holder.get("tools") for holder in (request, *listed))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        wire = _WIRES.get(self.path.partition("?")[0].replace(":", "/").rpartition("/")[2])
        if wire is None:
            self.send_error(404)
            return
        step = self.server.next_step(request)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in wire(step, f"{self.server.server_port}x{len(self.server.requests)}"):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def _anthropic(step, id):
    if isinstance(step, str):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    else:
        block = {"type": "tool_use", "id": f"toolu_{id}", "name": step[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": "scripted"}
    stop = {"stop_reason": "end_turn" if isinstance(step, str) else "tool_use"}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": _TOKENS}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": stop, "usage": _TOKENS}
    yield {"type": "message_stop"}


def _responses(step, id):
    if isinstance(step, str):
        content = [{"type": "output_text", "text": step}]
        item = {"type": "message", "id": f"msg_{id}", "role": "assistant", "content": content}
    else:  # Codex has one tool, which runs JavaScript that calls the others
        call = {"type": "custom_tool_call", "id": f"ctc_{id}", "call_id": f"call_{id}"}
        code = f"text(await tools.{step[0]}({json.dumps(step[1])}))"
        item = {**call, "name": "exec", "namespace": "functions", "input": code}
    usage = {**_TOKENS, "total_tokens": 20}
    yield {"type": "response.created", "response": {"id": f"resp_{id}"}}
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    yield {"type": "response.completed", "response": {"id": f"resp_{id}", "usage": usage}}


def _gemini(step, id):
    is_text = isinstance(step, str)
    part = {"text": step} if is_text else {"functionCall": {"name": step[0], "args": step[1]}}
    yield {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 10, "totalTokenCount": 20},
    }


def _chat(step, id):
    if isinstance(step, str):
        delta, stop = {"content": step}, "stop"
    else:
        function = {"name": step[0], "arguments": json.dumps(step[1])}
        call = {"index": 0, "id": f"call_{id}", "type": "function", "function": function}
        delta, stop = {"tool_calls": [call]}, "tool_calls"
    yield {"id": id, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    yield {"id": id, "choices": [{"index": 0, "delta": {}, "finish_reason": stop}]}


_WIRES = {
    "messages": _anthropic,
    "responses": _responses,
    "streamGenerateContent": _gemini,
    "completions": _chat,
}
