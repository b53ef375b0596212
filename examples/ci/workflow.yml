# A GitHub Actions job that fails a pull request if it makes the app more than 5% slower, and says why in a comment.
#
# Both builds run on one machine and share its noise. The runner needs frametap and gh on its PATH, and a display or
# xvfb-run.
name: performance
on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  gate:
    runs-on: self-hosted
    steps:
      # This is the pull request merged into its base, so the first parent is the base.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      # 1 is a regression. 3 is a build or a run that failed, or too much noise to decide.
      - name: Compare
        run: frametap bench renderer --against 'git:HEAD^1' --gate --max-time 120 --top 10 -f markdown > "$RUNNER_TEMP/gate.md"
      # A pull request from a fork may not comment, and has the result in the job's summary.
      - name: Comment
        if: ${{ !cancelled() }}
        continue-on-error: true
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: |
          cat "$RUNNER_TEMP/gate.md" >> "$GITHUB_STEP_SUMMARY"
          gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/gate.md"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: frametap-results
          path: frametap-results
