package org.apache.pig.data;

import java.io.Serializable;
import java.util.List;
import org.apache.hadoop.io.WritableComparable;
import org.apache.pig.backend.executionengine.ExecException;

@SuppressWarnings("rawtypes")
public interface Tuple extends WritableComparable, Serializable, Iterable<Object> {
    int size();
    Object get(int index) throws ExecException;
    void set(int index, Object value) throws ExecException;
    void append(Object value);
    List<Object> getAll();
    boolean isNull(int index) throws ExecException;
    byte getType(int index) throws ExecException;
    long getMemorySize();
    String toDelimitedString(String delimiter) throws ExecException;
}
