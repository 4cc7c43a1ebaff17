package org.apache.hadoop.mapreduce;

public class TaskID {
    private final boolean isMap;
    private final int number;

    TaskID(boolean isMap, int number) {
        this.isMap = isMap;
        this.number = number;
    }

    public boolean isMap() {
        return isMap;
    }

    public int getId() {
        return number;
    }

    @Override
    public String toString() {
        return String.format("task_local_0001_%c_%06d", isMap ? 'm' : 'r', number);
    }
}
