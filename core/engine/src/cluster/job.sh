#!/bin/sh
# Every job's script. Its arguments are the program, the argument that makes that a job, and the batch's folder.
waited=0
while [ ! -d "$3" ] && [ "$waited" -lt 90 ]; do
  sleep 1
  waited=$((waited + 1))
done
exec "$1" "$2" "$3" >>"$3/${SLURM_ARRAY_JOB_ID}_${SLURM_ARRAY_TASK_ID}.log" 2>&1
