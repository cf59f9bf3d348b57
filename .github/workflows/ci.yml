name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    # The runner has a Docker engine, so the tests take Kafka and Redis from testcontainers.
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends maven prometheus promtool redis-server
      - run: .ci/run
      - run: make campaign
      - run: make lowest

  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    defaults:
      run:
        working-directory: deploy
    steps:
      - uses: actions/checkout@v4
      - run: docker compose up --build --wait
      - run: docker compose --profile demo run --rm demo --papers 600 --rate 30
      - run: docker compose exec -T trainer p2v status
      - run: docker compose exec -T redis redis-cli hget p2v:paper:synthetic-0 space | grep .
      - run: curl --fail http://127.0.0.1:3000/api/dashboards/uid/p2v-stream
      - if: failure()
        run: docker compose logs

  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: pypa/cibuildwheel@v3.1.4
        env:
          CIBW_BUILD: cp311-* cp312-* cp313-*
          CIBW_SKIP: "*-musllinux_*"
          CIBW_TEST_COMMAND: p2v demo
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.os }}
          path: wheelhouse/*.whl
