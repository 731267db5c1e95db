// Chart.js declares no global, though its file for browsers makes one.
declare const Chart: typeof import("chart.js").Chart;
