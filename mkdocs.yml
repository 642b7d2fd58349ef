site_name: hogdet
site_dir: out/site
use_directory_urls: false # So that the site also works from the disk.
hooks: [scripts/mkdocs_hooks.py] # It gives each page the path that it has in the repository.

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections, navigation.footer]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: null
            extensions: ["scripts/mkdocs_hooks.py:ArgumentLists"]
            heading_level: 3
            members_order: source
            filters: ["!^_"]
            show_if_no_docstring: true
            show_root_heading: true
            show_source: false
            show_bases: false

not_in_nav: |
  /reference/*.py.md

nav:
  - Home: README.md
  - Live demo: demo/index.html
  - Guides:
      - docs/guides/count-parts.md
      - docs/guides/measure.md
      - Label a folder: docs/labelling.md
      - Count people through a door: docs/tracking.md
      - docs/guides/improve.md
      - docs/guides/from-opencv-and-dlib.md
      - docs/guides/deploy.md
  - The method:
      - docs/how-hog-works.md
      - reference/README.md
      - docs/detector.md
      - docs/paper.md
      - docs/glossary.md
  - Reference:
      - docs/cli.md
      - docs/python.md
      - docs/api.md
      - docs/finding.md
      - docs/training.md
      - docs/data.md
      - docs/images.md
      - docs/video-and-batches.md
      - docs/evaluation.md
      - docs/recipes.md
      - docs/descriptors.md
      - docs/drop-ins.md
      - docs/performance.md
  - The project:
      - docs/code.md
      - src/hogdet/models/README.md
      - CHANGELOG.md
