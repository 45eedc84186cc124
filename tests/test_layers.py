import ast
import subprocess
import sys
from pathlib import Path

import pytest

import guardrail

ROOT = Path(__file__).parent.parent
LAYERS = [
    {"types", "errors"},
    {"text"},
    {"models", "cluster", "threads"},
    {"matching", "files", "encoder"},
    {"index", "probe", "notices", "policy"},
    {"output", "rewrite"},
    {"guard"},
    {"training", "demo", "server", "scan", "decoding"},
    {"cli"},
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names}
# These run an integration as an app would.
USES_ADAPTER = {"demo": "langchain_guardrail", "server": "openai_guardrail"}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("part", sorted({path.stem for path in (ROOT / "guardrail").glob("[a-z]*")} - {"py"}))
def test_each_layer_imports_only_from_below(part):
    for path in [*ROOT.glob(f"guardrail/{part}.py"), *ROOT.glob(f"guardrail/{part}/**/*.py")]:
        for name in imports(path):
            package, other = [*name.split("."), ""][:2]
            if package == "guardrail" and other != part and HEIGHT[part] > 0:
                assert HEIGHT.get(other, len(LAYERS)) < HEIGHT[part], f"{path} imports {name}"
            if package.endswith("_guardrail"):
                assert USES_ADAPTER.get(part) == package, f"{path} imports {name}"


def test_integrations_use_only_the_public_api():
    used = {name for path in ROOT.glob("integrations/**/*.py") for name in imports(path)}
    ours = {name.removeprefix("guardrail.") for name in used if name.startswith("guardrail.")}
    assert "Guard" in ours
    assert ours <= set(guardrail.__all__)


def test_every_public_name_loads():
    assert all(getattr(guardrail, name).__name__ == name for name in guardrail.__all__)
    with pytest.raises(AttributeError, match="Gaurd"):
        guardrail.Gaurd  # noqa: B018


@pytest.mark.parametrize(
    "code",
    [
        "import guardrail",
        "import guardrail.cli; guardrail.cli.build_parser()",
        "from guardrail import Guard; Guard.load(lazy=True).check('Why?', ['Nothing here is protected.'])",
    ],
)
def test_nothing_heavy_loads_until_it_is_needed(code):
    heavy = "{'torch', 'faiss', 'transformers', 'langchain_core', 'llama_index', 'openai'}"
    command = [sys.executable, "-c", f"{code}\nimport sys; print(sorted({heavy} & set(sys.modules)))"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "[]\n"
