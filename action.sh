#!/usr/bin/env bash
# The script of action.yml: builds gpucheck, and runs it in the working directory.
set -euo pipefail
tool=$RUNNER_TEMP/gpucheck$(GOOS='' go env GOEXE)
sarif=$RUNNER_TEMP/gpucheck.sarif
export GPUCHECK_CACHE=$RUNNER_TEMP/gpucheck-cache

# The project's workspace and build settings are not for gpucheck's own build.
GOWORK=off GOFLAGS='' GOOS='' GOARCH='' CGO_ENABLED=0 \
	go build -C "$GITHUB_ACTION_PATH" -trimpath -buildvcs=false -o "$tool" ./cmd/gpucheck

read -ra args <<<"${GPUCHECK_ARGS//$'\n'/ }"
status=0
"$tool" ${args[@]+"${args[@]}"} || status=$?
# After a run that could not do its job, an upload would close alerts that still stand.
if [ "$status" -le 1 ]; then
	"$tool" ${args[@]+"${args[@]}"} -format sarif >"$sarif" 2>/dev/null || [ $? = 1 ]
	echo "sarif=$sarif" >>"$GITHUB_OUTPUT"
fi
exit "$status"
