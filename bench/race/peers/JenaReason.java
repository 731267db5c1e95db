import java.io.FileOutputStream;
import org.apache.jena.graph.*;
import org.apache.jena.reasoner.*;
import org.apache.jena.riot.*;

/**
 * Lists all that one of Jena's reasoners concludes from a graph in memory. Arguments: DATA rdfs|owl-rl
 * CLOSURE RUNS. Prints the seconds of the best run, without the reading and writing of files. Jena has
 * no OWL 2 RL, so its smallest OWL reasoner stands in.
 */
public class JenaReason {
  public static void main(String[] args) throws Exception {
    Graph data = RDFDataMgr.loadGraph(args[0]);
    Reasoner reasoner = args[1].equals("rdfs") ? ReasonerRegistry.getRDFSSimpleReasoner()
                                               : ReasonerRegistry.getOWLMicroReasoner();
    java.util.List<Triple> closure = null;
    long best = Long.MAX_VALUE;
    for (int run = 0; run < Integer.parseInt(args[3]); run++) {
      long start = System.nanoTime();
      closure = reasoner.bind(data).find().toList();
      best = Math.min(best, System.nanoTime() - start);
    }
    try (FileOutputStream out = new FileOutputStream(args[2])) {
      RDFDataMgr.writeTriples(out, closure.iterator());
    }
    System.out.println(best / 1e9);
  }
}
