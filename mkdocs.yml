site_name: agidb
site_description: Long-term memory for AI agents
site_dir: build/site
use_directory_urls: false  # so that the site can be read from a folder, with no server
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
hooks: [tools/site_hooks.py]
theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from the network; Pygments colours the code instead
  navigation_depth: 3
extra_css: [site.css]
markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences: {relaxed_headers: true}  # for `python notest`
  - toc: {permalink: "#"}

nav:
  - Home: index.md
  - Guides:
      - install.md
      - tutorial.md
      - coding-agent.md
      - offline-site.md
  - Topics:
      - concepts.md
      - api.md
      - cli.md
      - assistants.md
      - mcp.md
      - teams.md
      - adapters.md
      - recall.md
      - profile.md
      - facts.md
      - updates.md
      - agenda.md
      - floors.md
      - consolidation.md
      - code.md
      - media.md
      - importing.md
      - export.md
      - sync.md
      - forgetting.md
      - audit.md
      - encryption.md
      - secrets.md
      - extractors.md
  - Reference:
      - reference/python.md
      - reference/command.md
      - reference/mcp.md
      - reference/glossary.md
      - dates.md
      - encoders.md
      - guarantees.md
      - stability.md
      - licences.md
  - Internals:
      - architecture.md
      - design.md
      - store.md
      - extraction.md
      - benchmarks.md
      - evaluation.md
      - brain.md
      - contributing.md
