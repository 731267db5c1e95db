import java.io.FileOutputStream;
import org.apache.jena.graph.Graph;
import org.apache.jena.riot.*;
import org.apache.jena.shacl.*;

/**
 * Jena's SHACL on a graph in memory. Arguments: DATA SHAPES REPORT RUNS. Prints the seconds of the
 * first run with the reading of the files, and of the best run without it.
 */
public class JenaValidate {
  public static void main(String[] args) throws Exception {
    long began = System.nanoTime(), first = 0, best = Long.MAX_VALUE;
    Graph data = RDFDataMgr.loadGraph(args[0]), shapes = RDFDataMgr.loadGraph(args[1]);
    for (int run = 0; run < Integer.parseInt(args[3]); run++) {
      long start = System.nanoTime();
      ValidationReport report = ShaclValidator.get().validate(Shapes.parse(shapes), data);
      try (FileOutputStream out = new FileOutputStream(args[2])) {
        RDFDataMgr.write(out, report.getGraph(), Lang.NTRIPLES);
      }
      long end = System.nanoTime();
      first = run == 0 ? end - began : first;
      best = Math.min(best, end - start);
    }
    System.out.println(first / 1e9 + " " + best / 1e9);
  }
}
