package org.apache.pig.impl.io;

import java.io.IOException;
import java.io.InputStream;
import java.util.Properties;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

public class FileLocalizer {
    public static InputStream openDFSFile(String path) throws IOException {
        return FileSystem.get(new Configuration()).open(new Path(path));
    }

    public static InputStream openDFSFile(String path, Properties settings) throws IOException {
        return openDFSFile(path);
    }
}
