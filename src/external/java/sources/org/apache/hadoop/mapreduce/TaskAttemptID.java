package org.apache.hadoop.mapreduce;

public class TaskAttemptID {
    private final TaskID task;

    public TaskAttemptID(boolean isMap, int number) {
        task = new TaskID(isMap, number);
    }

    public TaskID getTaskID() {
        return task;
    }

    public int getId() {
        return 0;
    }

    @Override
    public String toString() {
        return task.toString().replace("task", "attempt") + "_0";
    }
}
