title: Parkinson's from voice, replicated
author: the pdlib developers
copyright: "2026"
exclude_patterns: [".*", "**/.*", _build, pdlib, tests, benchmarks]

execute:
  execute_notebooks: "off"  # `pdlib reproduce` executes them, with papermill

sphinx:
  extra_extensions:
    - sphinx-mathjax-offline
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - pdlib.book.site
  recursive_update: true
  config:
    autodoc_typehints: none
    napoleon_use_param: false
    napoleon_use_rtype: false
    napoleon_custom_sections: [[Attributes, params_style]]
    strip_signature_backslash: true  # keeps the underscore that ends an attribute's name
    nitpick_ignore_regex: [["py:.*", "(?!pdlib|KELM).*"]]  # types from other packages
    suppress_warnings: [mystnb.unknown_mime_type]  # the rows of results.csv, which are not shown
    linkcheck_report_timeouts_as_broken: false  # they fail the check under their own name
    myst_dmath_allow_digits: false
    myst_enable_extensions: [dollarmath]
    myst_heading_anchors: 3
    myst_heading_slug_func: pdlib.book.lab.heading_anchor
    nb_render_markdown_format: myst
    nb_mime_priority_overrides: [[html, text/markdown, 5]]
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    numfig_format:
      figure: Book figure %s.
      table: Book table %s.
    html_theme_options:
      navbar_persistent: []
