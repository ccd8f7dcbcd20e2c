"""What one agent can do during one task. Agents share the loop, and differ in their toolbox and their prompt."""

from transect.models.protocol import Tool, ToolCall
from transect.reasoning import strip_reasoning
from transect.web.tools import WEB_TOOLS, ToolResult, WebTools


class Toolbox:
    """The base class, which has no tools."""

    tools: tuple[Tool, ...] = ()
    closing_tools: tuple[Tool, ...] = ()  # those still allowed on the last turn
    memory: int | None = None  # how many past turns stay in the context; None is all that fit
    last_turn = "You have no tool calls left. Give your final answer now, from what you have found."

    async def call(self, call: ToolCall) -> ToolResult:
        """Make one tool call. A mistake of the model's is a result too."""
        return tool_error(f"there is no tool named {call.name!r}")

    def shown(self, call: ToolCall, result: ToolResult) -> None:
        """Called once the model has read this result."""

    def is_done(self) -> bool:
        """Called after a turn's calls: whether they ended the task."""
        return False

    def pages_to_keep(self) -> dict[str, bool]:
        """Called after each turn. By `url_key`: True if a page stays beyond `memory`, False if it goes now."""
        return {}

    def status(self) -> str:
        """A text that the model is shown after each turn. It is not kept in the conversation."""
        return ""

    def objection(self, reply: str) -> str:
        """Why this reply, which calls no tool, should not end the task."""
        return "" if strip_reasoning(reply).strip() else "Your reply was empty. Call a tool, or give your answer."

    def response(self, reply: str) -> str:
        """The answer, given the model's last reply."""
        return reply


class WebToolbox(Toolbox):
    """Search, open and find."""

    tools = tuple(Tool(*tool) for tool in WEB_TOOLS)

    def __init__(self, web: WebTools) -> None:
        self._web = web

    async def call(self, call: ToolCall) -> ToolResult:
        return await self._web.call(call.name, call.arguments)


def tool_error(message: str) -> ToolResult:
    """The result of a tool call that could not be made."""
    return ToolResult(f"Error: {message}", error=message)
