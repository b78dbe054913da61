"""MkDocs hooks, which let the pages keep the links that work in the repository.

The README becomes the home page. A linked file outside docs/, such as an example, joins the site
as plain text.
"""

import posixpath
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]
_LOCAL_LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Add the README and the linked files, and point each page's links at them."""
    home = File.generated(config, "index.md", abs_src_path=str(ROOT / "README.md"))
    files.append(home)
    for page in list(files.documentation_pages()):
        folder = Path(page.abs_src_path).parent

        def relinked(found: re.Match[str], page: File = page, folder: Path = folder) -> str:
            target = _site_path((folder / found[0]).resolve(), files, config)
            start = posixpath.dirname(page.src_uri) or "."
            return posixpath.relpath(target, start) if target else found[0]

        page.content_string = _LOCAL_LINK.sub(relinked, page.content_string)
    return files


def _site_path(target: Path, files: Files, config: MkDocsConfig) -> str | None:
    """Return a file's path in the site, or None for a broken link, which MkDocs then reports."""
    if not (target.is_file() and target.is_relative_to(ROOT)):
        return None
    if target.is_relative_to(config.docs_dir):
        return target.relative_to(config.docs_dir).as_posix()
    if target == ROOT / "README.md":
        return "index.md"
    path = f"repository/{target.relative_to(ROOT).as_posix()}.txt"
    if path not in files.src_uris:
        files.append(File.generated(config, path, abs_src_path=str(target)))
    return path
