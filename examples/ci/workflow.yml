# A GitHub Actions job that fails a pull request if it makes frames more than 5% slower.
#
# Both builds run on one machine, in pairs, so that its speed and its drift cancel. The runner needs frametap on its
# PATH, and a display or xvfb-run.
name: performance
on: pull_request

jobs:
  gate:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
        with:
          path: head
      - uses: actions/checkout@v4
        with:
          path: base
          ref: ${{ github.event.pull_request.base.sha }}
      - name: Build both
        run: |
          for side in base head; do cmake -S $side -B $side/build -DCMAKE_BUILD_TYPE=Release; cmake --build $side/build; done
          cp head/frametap.toml .
      # 1 is a regression. 3 is a run that failed, or too much noise to decide.
      - name: Compare
        run: frametap bench head --against base --gate --threshold 5 --format markdown >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: frametap-results
          path: frametap-results
