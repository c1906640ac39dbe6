#!/bin/bash
# All pairs of a large graph, over as many allocations as it takes:
#   sbatch requeue.sbatch GRAPH [more options for tropic apsp]
#SBATCH --nodes=4 --ntasks-per-node=4 --gpus-per-task=1 --cpus-per-task=8
#SBATCH --time=4:00:00
#SBATCH --requeue --open-mode=append
#SBATCH --signal=USR1@300
set -u

options=(-o dist.npy --pred pred.npy --checkpoint checkpoint --checkpoint-every 30:00)

# With a time limit, tropic sizes its own margin for the last checkpoint. The signal is a backstop.
left=$(squeue --noheader --jobs="$SLURM_JOB_ID" --format=%L)
if [[ $left =~ ^[0-9:-]+$ ]]; then
    options+=(--time-limit "$left")
fi

srun tropic apsp "${options[@]}" "$@"
status=$?

if ((status == 75)); then
    exec scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
