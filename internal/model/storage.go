package model

// Storage is the part of the Catalog that ties pods to nodes through their volumes.
type Storage struct{}
