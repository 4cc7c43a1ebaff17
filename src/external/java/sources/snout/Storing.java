package snout;

import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.apache.hadoop.mapreduce.OutputFormat;
import org.apache.hadoop.mapreduce.RecordWriter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.apache.pig.ResourceSchema;
import org.apache.pig.StoreFuncInterface;
import org.apache.pig.StoreMetadata;
import org.apache.pig.data.Tuple;
import org.apache.pig.impl.logicalLayer.schema.Schema;

/** A StoreFunc. One object checks the schema, and another writes all rows as one task. */
@SuppressWarnings("rawtypes")
final class Storing extends Instance {
    private StoreFuncInterface storer;
    private ResourceSchema schema;
    private Job job;
    private String location;
    private TaskAttemptContext task;
    private OutputCommitter committer;
    private RecordWriter writer;

    @Override
    Object handle(String request, Tuple arguments) throws Exception {
        switch (request) {
            case "check":
                return check(Schemas.fromValue(arguments.get(0)));
            case "start":
                start((String) arguments.get(0), (Boolean) arguments.get(1));
                break;
            case "write":
                for (Object row : (Tuple) arguments.get(0)) {
                    Host.row++;
                    storer.putNext((Tuple) row);
                }
                break;
            case "finish":
                finish();
                break;
            default:
                if (writer != null) {
                    storer.cleanupOnFailure(location, job);
                }
        }
        return null;
    }

    private void newStorer() throws Exception {
        storer = create(StoreFuncInterface.class);
        storer.setStoreFuncUDFContextSignature(signature);
    }

    /** Whether it writes files, which snout can keep out of sight until they are whole. */
    private boolean check(Schema fields) throws Exception {
        newStorer();
        if (fields != null) {
            schema = new ResourceSchema(fields);
            storer.checkSchema(schema);
        }
        return storer.getOutputFormat() instanceof FileOutputFormat;
    }

    private void start(String written, boolean isReduced) throws Exception {
        job = new Job(settings);
        location = storer.relToAbsPathForStoreLocation(written, FileSystem.get(settings).getWorkingDirectory());
        storer.setStoreLocation(location, job);
        storer.getOutputFormat().checkOutputSpecs(job);
        startJob(job.getConfiguration());
        newStorer();
        storer.setStoreLocation(location, job);
        task = new TaskAttemptContextImpl(job.getConfiguration(), new TaskAttemptID(!isReduced, 0));
        OutputFormat format = storer.getOutputFormat();
        committer = format.getOutputCommitter(task);
        if (committer != null) {
            committer.setupJob(job);
            committer.setupTask(task);
        }
        writer = format.getRecordWriter(task);
        storer.prepareToWrite(writer);
    }

    private void finish() throws Exception {
        if (writer != null) {
            writer.close(task);
        }
        if (committer != null) {
            if (committer.needsTaskCommit(task)) {
                committer.commitTask(task);
            }
            committer.commitJob(job);
        }
        if (storer instanceof StoreMetadata && schema != null) {
            ((StoreMetadata) storer).storeSchema(schema, location, job);
        }
        storer.cleanupOnSuccess(location, job);
        writer = null;
    }
}
