#!/bin/bash
# Usage: [SHARDS=16] [CPUS=8] submit.sh SRC DST [flags of eed diffuse]
set -euo pipefail

eed diffuse "$@" --dry-run  # A mistake shows now, and not after hours in the queue.
array=$(sbatch --parsable --array="0-$((${SHARDS:-16} - 1))" --cpus-per-task="${CPUS:-8}" \
    "$(dirname "$0")/diffuse.sbatch" "$@")

# After the array, however it ends: this job fails unless the duplicate is complete and whole.
sbatch --job-name=eed-verify --dependency="afterany:${array%%;*}" /dev/stdin "$2" <<'END'
#!/bin/bash
exec eed verify -- "$1"
END
