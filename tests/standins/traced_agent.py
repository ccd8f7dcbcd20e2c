"""A user's own agent: pydantic-ai with tools of its own names, traced by the OpenTelemetry SDK."""

import httpx2
from google.protobuf.json_format import MessageToDict
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic_ai import Agent
from pydantic_ai.capabilities import Instrumentation
from pydantic_ai.models.instrumented import InstrumentationSettings
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider


def run_traced(prompt, model_url, site_url, *, content=True, attributes=None):
    """Answer one question. Returns the reply, and the spans as OTLP JSON."""
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    with httpx2.Client(trust_env=False) as client:

        def look_up(words: str) -> list[dict]:
            return client.get(f"{site_url}/search", params={"q": words, "format": "json"}).json()["results"]

        def download(address: str) -> str:
            response = client.get(address)
            return response.text if response.is_success else f"Error: status {response.status_code}"

        model = OpenAIChatModel("stand-in", provider=OpenAIProvider(base_url=f"{model_url}/v1", api_key="none"))
        tracing = Instrumentation(InstrumentationSettings(tracer_provider=provider, include_content=content))
        agent = Agent(model, tools=[look_up, download], capabilities=[tracing])
        with provider.get_tracer("nightly").start_as_current_span("task", attributes=attributes):
            reply = agent.run_sync(prompt).output
    return reply, MessageToDict(encode_spans(exporter.get_finished_spans()))
