"""Hooks for MkDocs. The site mirrors the repository, so that a link works in both."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

import griffe
from mkdocs.structure.files import File

import hogdet
from hogdet.export import export_wasm

ROOT = Path(__file__).parents[1]
BESIDE_THE_DOCS = "README.md", "CHANGELOG.md", "reference/README.md", "src/hogdet/models/README.md"


def on_files(files, config):
    own = [file for file in files if file.src_dir == config.docs_dir]
    for file in own:
        files.remove(file)
    for path in [*BESIDE_THE_DOCS, *(f"docs/{file.src_uri}" for file in own), "LICENSE"]:
        files.append(File(path, str(ROOT), config.site_dir, config.use_directory_urls))
    for path in ROOT.glob("reference/*.py"):
        page = f"# `{path.name}`\n\n```python\n{path.read_text('utf-8')}```\n"
        files.append(File.generated(config, f"reference/{path.name}.md", content=page))
    with TemporaryDirectory() as folder:
        export_wasm(hogdet.load("person"), folder)
        demo = Path(folder, "index.html").read_bytes()
    files.append(File.generated(config, "demo/index.html", content=demo))
    return files


def on_page_markdown(markdown, **_):
    """A link to a source file goes to the page that shows it."""
    return re.sub(r"(\]\([\w./]+\.py)\)", r"\1.md)", markdown)


class ArgumentLists(griffe.Extension):
    """Docstrings describe arguments in lines of `name: text`, which Markdown would run together."""

    def on_instance(self, *, obj, **_):
        if obj.docstring:
            obj.docstring.value = re.sub(
                r"(?m)^([a-z_]+(?:, [a-z_]+)*): ", r"\n- `\1`: ", obj.docstring.value
            )
