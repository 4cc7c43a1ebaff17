package org.apache.pig;

import java.io.IOException;

public interface CollectableLoadFunc {
    void ensureAllKeyInstancesInSameSplit() throws IOException;
}
