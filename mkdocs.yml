site_name: dq-monitor
site_description: Weekly data quality scores and failing records for SAP data, from dbt tests.
strict: true
# So that the pages also open from a folder, with no server.
use_directory_urls: false
exclude_docs: "*.py\n__pycache__/"
hooks: [docs/top_pages.py]
plugins: [search]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]

markdown_extensions:
  - toc:
      permalink: true
      # GitHub's anchors, so that a link works in both places.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}
  - pymdownx.superfences:
      custom_fences:
        - {name: mermaid, class: mermaid, format: !!python/name:pymdownx.superfences.fence_code_format ""}

nav:
  - Start:
      - README.md
      - tutorial.md
  - Recipes:
      - add-tables.md
      - add-a-rule.md
      - reconciliation.md
      - duplicates.md
      - discovery.md
      - profiles.md
      - add-a-kpi.md
      - pull-requests.md
      - existing-project.md
      - monitors.md
      - cleaning.md
      - owners.md
      - running.md
      - deploy.md
      - spark.md
  - Explanations:
      - scores.md
      - privacy.md
      - forecasts.md
      - glossary.md
  - Look up:
      - reference.md
      - files.md
      - benchmarks.md
      - CHANGELOG.md
      - CONTRIBUTING.md
