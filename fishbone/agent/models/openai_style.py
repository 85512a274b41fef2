"""OpenAI's chat protocol, as DeepSeek, 通义, 智谱, vLLM and others speak it."""

from collections.abc import AsyncIterator
from typing import Any

from fishbone.agent.conversation import Message
from fishbone.agent.models import wire
from fishbone.agent.profiles import Profile
from fishbone.agent.quoting import compact


async def chat(profile: Profile, messages: list[Message], tools: list[dict[str, Any]]) -> AsyncIterator[wire.Piece]:
    import openai

    client = openai.AsyncOpenAI(
        base_url=f"{profile.root}/v1" if profile.is_local else profile.base_url,
        api_key=profile.key or "none",
        timeout=openai.Timeout(wire.SILENCE_SECONDS[profile.name], connect=wire.CONNECT_SECONDS),
        max_retries=0 if profile.is_local else 2,
        http_client=openai.DefaultAsyncHttpxClient(trust_env=not profile.is_nearby),
    )
    calls: dict[int, wire.RawCall] = {}
    finish, has_begun = None, False
    try:
        async with client, await _open(client, profile, messages, tools) as chunks:
            has_begun = True
            async for chunk in chunks:
                for choice in chunk.choices or []:
                    finish = choice.finish_reason or finish
                    for piece in _read(choice.delta, calls):
                        yield piece
    except openai.APIStatusError as error:
        raise wire.refusal(profile, error.status_code, str(error.body or "")) from None
    except openai.APIConnectionError as error:
        cause = type(error.__cause__).__name__
        if isinstance(error, openai.APITimeoutError) and cause != "ConnectTimeout":
            raise wire.timed_out(profile) from None
        raise wire.cut_off() if has_begun else wire.unreachable(profile) from None
    except openai.APIError as error:
        raise wire.refusal(profile, 200, error.message) from None
    except ValueError:  # half a line of JSON
        raise wire.cut_off() from None
    wire.check_finish(finish)
    for call in calls.values():
        yield call


async def _open(client: Any, profile: Profile, messages: list[Message], tools: list[dict[str, Any]]) -> Any:
    """DeepSeek demands its reasoning back on every assistant message, and some other servers refuse it."""
    import openai

    async def send(with_reasoning: bool) -> Any:
        sent = [_message(message, with_reasoning) for message in messages]
        offered = {"tools": tools} if tools else {}
        return await client.chat.completions.create(model=profile.model, messages=sent, stream=True, **offered)

    is_deepseek = "deepseek" in f"{profile.model} {profile.address}".lower()
    try:
        return await send(is_deepseek)
    except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
        if "reasoning_content" not in str(error.body):
            raise
    return await send(not is_deepseek)  # the name misled: an alias, or a gateway


def _message(message: Message, with_reasoning: bool) -> Message:
    sent: Message = {key: message[key] for key in ("role", "content", "tool_call_id") if key in message}
    if with_reasoning and message["role"] == "assistant":
        sent["reasoning_content"] = message.get("thinking", "")
    for call in message.get("tool_calls", []):
        function = {"name": call["function"]["name"], "arguments": compact(call["function"]["arguments"])}
        sent.setdefault("tool_calls", []).append({"id": call["id"], "type": "function", "function": function})
    return sent


def _read(delta: Any, calls: dict[int, wire.RawCall]) -> list[wire.Text]:
    """The text in one delta. Parts of calls are gathered in `calls`."""
    if delta is None:
        return []
    for part in delta.tool_calls or []:
        # Some servers send each call whole, with no index.
        index = part.index if part.index is not None else len(calls) - (not part.id)
        call = calls.setdefault(index, wire.RawCall())
        call.id = call.id or part.id or ""
        if function := part.function:
            call.name = call.name or function.name or ""
            more = function.arguments or ""
            call.arguments = f"{call.arguments}{more}" if isinstance(more, str) else compact(more)
    thinking = getattr(delta, "reasoning_content", None) or getattr(delta, "reasoning", None)
    return [wire.Text(text, is_thinking) for text, is_thinking in ((thinking, True), (delta.content, False)) if text]
