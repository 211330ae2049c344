// Package agent is what runs on a GPU host: it records CUDA programs, and delivers their traces
// to a server. Each command of streamgap-agent is a struct here, whose tags make it the command's flags.
package agent
