#!/bin/sh
# Every job's script. Its arguments are the program, the argument that makes that a job, the batch's folder, and
# the hash of its setup.
waited=0
while [ ! -d "$3" ] && [ "$waited" -lt 90 ]; do
  sleep 1
  waited=$((waited + 1))
done
exec "$1" "$2" "$3" "$4" >>"$3/${SLURM_ARRAY_JOB_ID}_${SLURM_ARRAY_TASK_ID}.log" 2>&1
