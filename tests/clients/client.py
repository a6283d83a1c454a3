"""Carries out plan.json through the official Python SDK. Arguments: the binary or a URL, and the mode."""

import asyncio
import json
import sys
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters


async def main(target: str, mode: str, plan: list[dict[str, Any]]) -> None:
    over_stdio = StdioServerParameters(command=target, args=["--config", "config.toml"])
    async with Client(target if target.startswith("http") else over_stdio, mode=mode) as client:
        listed = {tool.name for tool in (await client.list_tools()).tools}
        assert listed == {step["tool"] for step in plan}, listed
        for step in plan:
            result = await client.call_tool(step["tool"], step["arguments"])
            assert result.is_error == step["fails"], result
            # By itself, the SDK checks only results that are no errors.
            await client.session.validate_tool_result(step["tool"], result)
        print(f"{len(plan)} calls in revision {client.protocol_version}")


asyncio.run(main(sys.argv[1], sys.argv[2], json.loads(Path("plan.json").read_text())))
