package org.apache.hadoop.fs;

import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.net.URI;
import org.apache.hadoop.conf.Configuration;

/** A local path, with or without `file:` before it. */
public class Path implements Comparable<Path>, Serializable {
    public static final String SEPARATOR = "/";
    private static final long serialVersionUID = 1;

    private final String scheme;
    private final File file;

    public Path(String text) {
        this(text.startsWith("file:") ? "file:" : "", new File(text.replaceFirst("^(file:|hdfs://[^/]*)", "")));
    }

    public Path(URI uri) {
        this(uri.getPath());
    }

    public Path(String parent, String child) {
        this(new Path(parent), new Path(child));
    }

    public Path(Path parent, String child) {
        this(parent, new Path(child));
    }

    public Path(Path parent, Path child) {
        this(parent.scheme, child.isAbsolute() ? child.file : new File(parent.file, child.file.getPath()));
    }

    private Path(String scheme, File file) {
        this.scheme = scheme;
        this.file = file;
    }

    public String getName() {
        return file.getName();
    }

    public Path getParent() {
        return file.getParentFile() == null ? null : new Path(scheme, file.getParentFile());
    }

    public Path suffix(String suffix) {
        return new Path(this + suffix);
    }

    public boolean isAbsolute() {
        return file.isAbsolute();
    }

    public FileSystem getFileSystem(Configuration settings) throws IOException {
        return FileSystem.get(settings);
    }

    public Path makeQualified(FileSystem system) {
        return system.makeQualified(this);
    }

    public URI toUri() {
        try {
            return new URI(scheme.isEmpty() ? null : "file", null, file.getPath(), null);
        } catch (java.net.URISyntaxException malformed) {
            throw new IllegalArgumentException(malformed);
        }
    }

    @Override
    public int compareTo(Path other) {
        return file.compareTo(other.file);
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Path && file.equals(((Path) other).file);
    }

    @Override
    public int hashCode() {
        return file.hashCode();
    }

    @Override
    public String toString() {
        return scheme + file;
    }
}
