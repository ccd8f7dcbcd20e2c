"""Each provider's wire format, as the stand-in server reads and writes it."""

import json
from base64 import b64encode
from dataclasses import dataclass, field, replace


@dataclass
class Turn:
    role: str  # system, user, assistant or tool
    text: str = ""
    tools: list = field(default_factory=list)  # an assistant's calls, as (name, arguments)


@dataclass
class Call:
    api: str  # chat, responses, anthropic or gemini
    path: str
    headers: dict
    body: dict
    model: str = ""
    messages: list = field(default_factory=list)
    tools: list = field(default_factory=list)  # the names on offer
    schema: dict | None = None

    @property
    def text(self):
        """The whole conversation."""
        return "\n\n".join(turn.text for turn in self.messages)

    @property
    def last(self):
        return self.messages[-1].text

    @property
    def max_tokens(self):
        """The request's limit on the reply, under any provider's name for it."""
        fields = self.body.get("generationConfig", self.body)
        names = ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens")
        return next((fields[name] for name in names if fields.get(name)), None)

    @property
    def turn(self):
        """How often the model has spoken before."""
        return sum(turn.role == "assistant" for turn in self.messages)


@dataclass
class Say:
    text: str = ""
    tools: list = field(default_factory=list)  # (name, arguments); arguments given as a text go out as they are
    finish: str = "stop"  # or "length", "refusal", or a reason in the provider's own words
    reasoning: str = ""  # goes out with the signature "signed:" + reasoning, where the format has signatures
    input_tokens: int | None = None  # cached ones included; by default a quarter of the request's bytes
    output_tokens: int | None = None
    cached_tokens: int = 0
    written_tokens: int = 0  # to the prefix cache
    model: str = ""

    def filled(self, call, size):
        if call.max_tokens and (self.output_tokens or 0) > call.max_tokens:
            text = self.text[: len(self.text) * call.max_tokens // self.output_tokens]
            return replace(self, text=text, finish="length", output_tokens=call.max_tokens).filled(call, size)
        return replace(
            self,
            tools=[(f"call_{call.turn}_{n}", name, arguments) for n, (name, arguments) in enumerate(self.tools)],
            input_tokens=size // 4 if self.input_tokens is None else self.input_tokens,
            output_tokens=len(self.text) // 4 + 1 if self.output_tokens is None else self.output_tokens,
            model=self.model or call.model,
        )


def _text(content):
    if isinstance(content, list):
        return "\n\n".join(part["text"] for part in content if "text" in part and not part.get("thought"))
    return content or ""


def _dumped(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _role(name):
    return {"developer": "system", "model": "assistant"}.get(name, name)


class Chat:
    api, path = "chat", "/chat/completions"

    def read(self, call):
        call.model = call.body["model"]
        call.tools = [tool["function"]["name"] for tool in call.body.get("tools", ())]
        call.schema = call.body.get("response_format", {}).get("json_schema", {}).get("schema")
        for message in call.body["messages"]:
            used = [use["function"] for use in message.get("tool_calls", ())]
            tools = [(use["name"], json.loads(use["arguments"])) for use in used]
            call.messages.append(Turn(_role(message["role"]), _text(message.get("content")), tools))

    def write(self, say):
        message = {"role": "assistant", "content": say.text or None}
        finish = "tool_calls" if say.tools and say.finish == "stop" else say.finish
        if say.finish == "refusal":
            message, finish = {"role": "assistant", "content": None, "refusal": say.text or "No."}, "stop"
        if say.reasoning:
            message["reasoning"] = say.reasoning
            message["reasoning_details"] = [
                {"type": "reasoning.text", "text": say.reasoning, "signature": f"signed:{say.reasoning}", "index": 0}
            ]
        if say.tools:
            message["tool_calls"] = [
                {"id": id, "type": "function", "function": {"name": name, "arguments": _dumped(arguments)}}
                for id, name, arguments in say.tools
            ]
        usage = {
            "prompt_tokens": say.input_tokens,
            "completion_tokens": say.output_tokens,
            "total_tokens": say.input_tokens + say.output_tokens,
            "prompt_tokens_details": {"cached_tokens": say.cached_tokens, "cache_write_tokens": say.written_tokens},
        }
        choice = {"index": 0, "message": message, "finish_reason": finish, "native_finish_reason": finish}
        head = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "provider": "stand-in"}
        return {**head, "model": say.model, "choices": [choice], "usage": usage}

    def error(self, fail):
        return {"error": {"message": fail.message, "type": fail.code or "error", "param": None, "code": fail.code}}


class Responses(Chat):
    api, path = "responses", "/responses"

    def read(self, call):
        call.model = call.body["model"]
        call.tools = [tool["name"] for tool in call.body.get("tools", ())]
        call.schema = call.body.get("text", {}).get("format", {}).get("schema")
        if call.body.get("instructions"):
            call.messages.append(Turn("system", call.body["instructions"]))
        for item in call.body["input"]:
            if item.get("type") == "function_call_output":
                call.messages.append(Turn("tool", _text(item["output"])))
            elif item.get("type") == "function_call":
                if call.messages[-1].role != "assistant":
                    call.messages.append(Turn("assistant"))
                call.messages[-1].tools.append((item["name"], json.loads(item["arguments"])))
            elif "role" in item:
                call.messages.append(Turn(_role(item["role"]), _text(item["content"])))

    def write(self, say):
        output = []
        if say.reasoning:
            sealed = f"signed:{say.reasoning}"
            output.append({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": sealed})
        if say.text or say.finish == "refusal":
            part = {"type": "output_text", "text": say.text, "annotations": []}
            content = [{"type": "refusal", "refusal": say.text or "No."} if say.finish == "refusal" else part]
            output.append(
                {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}
            )
        for id, name, arguments in say.tools:
            use = {"id": f"fc_{id}", "call_id": id, "name": name, "arguments": _dumped(arguments)}
            output.append({"type": "function_call", "status": "completed", **use})
        usage = {
            "input_tokens": say.input_tokens,
            "input_tokens_details": {"cached_tokens": say.cached_tokens, "cache_write_tokens": say.written_tokens},
            "output_tokens": say.output_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": say.input_tokens + say.output_tokens,
        }
        cut = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
        ending = cut if say.finish == "length" else {"status": "completed"}
        head = {"id": "resp_1", "object": "response", "created_at": 1, "model": say.model}
        tools = {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
        return {**head, **ending, **tools, "output": output, "usage": usage}


class Anthropic:
    api, path = "anthropic", "/v1/messages"

    def read(self, call):
        call.model = call.body["model"]
        call.tools = [tool["name"] for tool in call.body.get("tools", ())]
        call.schema = call.body.get("output_config", {}).get("format", {}).get("schema")
        if call.body.get("system"):
            call.messages.append(Turn("system", _text(call.body["system"])))
        for message in call.body["messages"]:
            blocks = message["content"] if isinstance(message["content"], list) else []
            call.messages += [Turn("tool", _text(b["content"])) for b in blocks if b["type"] == "tool_result"]
            tools = [(block["name"], block["input"]) for block in blocks if block["type"] == "tool_use"]
            if (text := _text(message["content"])) or tools:
                call.messages.append(Turn(message["role"], text, tools))

    def write(self, say):
        thought = {"type": "thinking", "thinking": say.reasoning, "signature": f"signed:{say.reasoning}"}
        content = [thought] if say.reasoning else []
        content += [{"type": "text", "text": say.text}] if say.text else []
        content += [{"type": "tool_use", "id": id, "name": name, "input": input} for id, name, input in say.tools]
        endings = {"stop": "tool_use" if say.tools else "end_turn", "length": "max_tokens", "refusal": "refusal"}
        usage = {
            "input_tokens": say.input_tokens - say.cached_tokens - say.written_tokens,
            "cache_read_input_tokens": say.cached_tokens,
            "cache_creation_input_tokens": say.written_tokens,
            "output_tokens": say.output_tokens,
        }
        head = {"id": "msg_1", "type": "message", "role": "assistant", "model": say.model}
        ending = endings.get(say.finish, say.finish)
        return {**head, "content": content, "stop_reason": ending, "stop_sequence": None, "usage": usage}

    def error(self, fail):
        kinds = {400: "invalid_request", 401: "authentication", 404: "not_found", 429: "rate_limit", 529: "overloaded"}
        kind = fail.code or f"{kinds.get(fail.status, 'api')}_error"
        return {"type": "error", "error": {"type": kind, "message": fail.message}}


class Gemini:
    api, path = "gemini", ":generateContent"

    def read(self, call):
        call.model = call.path.partition("/models/")[2].rpartition(":")[0]
        call.tools = [one["name"] for tool in call.body.get("tools", ()) for one in tool["functionDeclarations"]]
        call.schema = call.body.get("generationConfig", {}).get("responseJsonSchema")
        if "systemInstruction" in call.body:
            call.messages.append(Turn("system", _text(call.body["systemInstruction"]["parts"])))
        for content in call.body["contents"]:
            parts = content["parts"]
            results = [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]
            call.messages += [Turn("tool", str(next(iter(result.values())))) for result in results]
            used = [part["functionCall"] for part in parts if "functionCall" in part]
            if (text := _text(parts)) or used:
                call.messages.append(Turn(_role(content["role"]), text, [(use["name"], use["args"]) for use in used]))

    def write(self, say):
        parts = [{"text": say.text}] if say.text else []
        parts += [{"functionCall": {"id": id, "name": name, "args": args}} for id, name, args in say.tools]
        if say.reasoning and parts:
            parts[-1]["thoughtSignature"] = b64encode(f"signed:{say.reasoning}".encode()).decode()
        ending = {"stop": "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"}.get(say.finish, say.finish)
        usage = {
            "promptTokenCount": say.input_tokens,
            "cachedContentTokenCount": say.cached_tokens,
            "candidatesTokenCount": say.output_tokens,
            "totalTokenCount": say.input_tokens + say.output_tokens,
        }
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": ending}
        return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": say.model, "responseId": "1"}

    def error(self, fail):
        kinds = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
        status = fail.code or kinds.get(fail.status, "INTERNAL")
        return {"error": {"code": fail.status, "message": fail.message, "status": status}}


WIRES = (Chat(), Responses(), Anthropic(), Gemini())
