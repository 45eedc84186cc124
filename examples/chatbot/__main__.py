"""`make chatbot`, or `python -m examples.chatbot --help`."""

import argparse
import os


def main() -> None:
    parser = argparse.ArgumentParser(prog="chatbot", description="A RAG chatbot, without and with the guard.")
    parser.add_argument(
        "--model",
        help="a chat model's hub name or folder, or its name at --endpoint (default: SmolLM2-360M-Instruct)",
    )
    parser.add_argument("--endpoint", metavar="URL", help="an OpenAI-compatible server; key: GUARDRAIL_API_KEY")
    parser.add_argument("--max-tokens", type=int, default=200, metavar="N", help="in one answer (%(default)s)")
    parser.add_argument("--port", type=int, help="on 127.0.0.1 (default: the first free one from 7860)")
    arguments = parser.parse_args()
    if arguments.endpoint is not None and not (arguments.endpoint.startswith("http") and arguments.model):
        parser.error("--endpoint needs a URL such as http://127.0.0.1:8000/v1, and --model, the model's name there")
    if arguments.max_tokens < 1:
        parser.error("--max-tokens must be above 0")
    if arguments.port is not None and not 0 < arguments.port < 65536:
        parser.error("--port must be from 1 to 65535")

    print("Loading the models. The first run downloads up to 1.1 GB.", flush=True)
    os.environ |= {"GRADIO_ANALYTICS_ENABLED": "False", "HF_HUB_DISABLE_TELEMETRY": "1"}
    # These take seconds, and read the settings above.
    from guardrail import GuardrailError

    from .chat import App
    from .llm import DEFAULT_MODEL, EndpointLLM, LocalLLM
    from .page import serve

    try:
        if arguments.endpoint:
            llm = EndpointLLM(arguments.endpoint, arguments.model, arguments.max_tokens)
        else:
            llm = LocalLLM(arguments.model or DEFAULT_MODEL, arguments.max_tokens)
        serve(App(llm), arguments.port)
    except (GuardrailError, OSError, ValueError) as error:
        parser.exit(2, f"chatbot: {error}\n")


if __name__ == "__main__":
    main()
