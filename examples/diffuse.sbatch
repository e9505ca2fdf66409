#!/bin/bash
# One element of an array that makes a duplicate. Submit it with submit.sh.
#SBATCH --job-name=eed
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@60

# Slurm signals this shell a minute before the time limit. eed then stops with its finished work
# kept, and the element goes back into the queue to do the rest.
eed diffuse "$@" --shard slurm &
worker=$!
trap 'kill -USR1 "$worker"; wait "$worker"; scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"; exit' USR1
wait "$worker"
