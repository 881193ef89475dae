name: book

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # Everything, at the pinned versions. Python 3.12 and later have other pins than 3.11.
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      matrix:
        include:
          - { python: "3.11", blas-threads: 1, site: true }
          - { python: "3.11", blas-threads: 2 }
          - { python: "3.14", blas-threads: 1 }
    env:
      OPENBLAS_NUM_THREADS: ${{ matrix.blas-threads }}
      PYTEST_XDIST_AUTO_NUM_WORKERS: 2
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - id: cache
        uses: actions/cache/restore@v6
        with:
          path: ~/.cache/pdlib
          key: cohorts-${{ hashFiles('pdlib/datasets/downloads.py') }}
      - run: sudo apt-get update && sudo apt-get install -y libarchive-tools
      - run: make install
      # If a cohort's host is down, the tests that need a download are left out.
      - id: cohorts
        continue-on-error: true
        run: .venv/bin/python -c "from pdlib.datasets import *; fetch_istanbul(); fetch_naranjo(); fetch_iyer()"
      # A saved cache is never replaced, so save it only when every cohort is there.
      - if: steps.cohorts.outcome == 'success' && steps.cache.outputs.cache-hit != 'true'
        uses: actions/cache/save@v6
        with:
          path: ~/.cache/pdlib
          key: ${{ steps.cache.outputs.cache-primary-key }}
      - run: make lint
      - run: make test
        env:
          # The papers' texts and the original UCI files are not in the repository.
          PYTEST_ADDOPTS: -m "not sources${{ steps.cohorts.outcome == 'failure' && ' and not needs' || '' }}"
      - if: matrix.site
        run: make pdf
      - if: matrix.site
        uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  # The quick tests on other systems, and at the newest and the lowest versions that we declare.
  quick:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: windows-latest, python: "3.11", install: -r requirements.txt -e . }
          - { os: macos-latest, python: "3.11", install: -r requirements.txt -e . }
          - { os: ubuntu-latest, python: "3.14", install: "-e .[audio,dask,dev]" }
          - { os: ubuntu-latest, python: "3.11", install: "--resolution lowest-direct -e .[audio,dask,dev]" }
    env:
      CI: "false"  # so that a test of another system's behaviour may skip
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install uv
      - run: uv pip install --system ${{ matrix.install }}
      - run: python -m pytest -n auto --dist loadfile -m "not slow and not sources and not needs"

  # Apart from the tests, so that another site's outage does not hold the book back.
  links:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
          cache: pip
      - run: make links

  # The repository's Settings → Pages → Source has to be "GitHub Actions".
  publish:
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
