#!/usr/bin/env bash
# The script of action.yml. It starts in the workspace, builds gpucheck and runs it.
# With the argument "names", it only says what the cache and the upload need.
set -euo pipefail
workspace=$(pwd -P)
cd -P -- "${GPUCHECK_DIRECTORY:-.}"
folder=${PWD#"$workspace"/}/
[ "$PWD" != "$workspace" ] || folder=''

if [ "${1-}" = names ]; then
	# Alerts belong to their category, so the default must not change.
	category=${GPUCHECK_CATEGORY:-gpucheck/$folder}
	# A sum, since a key may hold no comma.
	key=$(printf '%s\n' "$category" "$folder" "$GPUCHECK_ARGS" | cksum)
	# upload-sarif asks git in this directory for the commit. It also hashes each finding's
	# line if the file is there, keeps our fingerprint, and warns that the two differ.
	# So it gets a directory that has the commit and no sources.
	checkout=$(git rev-parse --absolute-git-dir 2>/dev/null) || checkout=$RUNNER_TEMP
	printf '%s\n' "category=${category%/}" "key=${key%% *}" "checkout=$checkout" >>"$GITHUB_OUTPUT"
	exit
fi

tool=$RUNNER_TEMP/gpucheck$(GOOS='' go env GOEXE)
export GPUCHECK_CACHE=$RUNNER_TEMP/gpucheck-cache
# A job may use the action more than once.
sarif=$RUNNER_TEMP/gpucheck.sarif
for ((n = 2; ; n++)); do
	[ -e "$sarif" ] || break
	sarif=$RUNNER_TEMP/gpucheck-$n.sarif
done

# The project's workspace and build settings are not for gpucheck's own build. That may also
# need a newer Go, which setup-go forbids with GOTOOLCHAIN=local.
toolchain=$(go env GOTOOLCHAIN)
[[ $toolchain = go* ]] || toolchain=local
GOTOOLCHAIN=${toolchain%+*}+auto GOWORK=off GOFLAGS='' GOEXPERIMENT='' GOOS='' GOARCH='' CGO_ENABLED=0 \
	go build -C "$GITHUB_ACTION_PATH" -trimpath -buildvcs=false -o "$tool" ./cmd/gpucheck

# Go's problem matcher makes annotations of the findings, and looks for their files from the workspace.
from_workspace() {
	local line finding='^[^ {].*:[0-9]+:[0-9]+: '
	while IFS= read -r line; do
		[[ ! $line =~ $finding ]] || line=$folder$line
		printf '%s\n' "$line"
	done
}

read -ra args <<<"${GPUCHECK_ARGS//$'\n'/ }"
status=0
"$tool" ${args[@]+"${args[@]}"} | from_workspace || status=$?
# After a run that could not do its job, an upload would close alerts that still stand.
if [ "$status" -le 1 ]; then
	if { "$tool" ${args[@]+"${args[@]}"} -format sarif >"$sarif" 2>/dev/null || [ $? = 1 ]; } && [ -s "$sarif" ]; then
		echo "sarif=$sarif" >>"$GITHUB_OUTPUT"
	else
		echo "::warning::gpucheck wrote no SARIF, so nothing is uploaded; -diff and -write-baseline write none"
	fi
fi
exit "$status"
