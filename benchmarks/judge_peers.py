"""Grade reports with `rubric` or `autorubric` through a loopback server. Runs in the peers' own environment.

python judge_peers.py rubric|autorubric URL < reports.json
"""

import asyncio
import json
import sys


def rubric_grading(url):
    from openai import AsyncOpenAI
    from rubric import PerCriterionOutput, Rubric
    from rubric.autograders import PerCriterionGrader

    client = AsyncOpenAI(base_url=url, api_key="none")

    async def generate(system_prompt, user_prompt):
        messages = [{"role": "system", "content": system_prompt}, {"role": "user", "content": user_prompt}]
        reply = await client.chat.completions.create(model="stand-in", messages=messages)
        return PerCriterionOutput.model_validate_json(reply.choices[0].message.content)

    return Rubric, {"autograder": PerCriterionGrader(generate_fn=generate)}


def autorubric_grading(url):
    from autorubric import LLMConfig, Rubric
    from autorubric.graders import CriterionGrader

    config = LLMConfig(model="openai/stand-in", api_base=url, api_key="none")
    return Rubric, {"grader": CriterionGrader(judge_model_config=config)}


async def main(peer, url):
    rubric, grader = {"rubric": rubric_grading, "autorubric": autorubric_grading}[peer](url)
    for item in json.load(sys.stdin):
        await rubric.from_dict(item["criteria"]).grade(item["report"], query=item["question"], **grader)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
