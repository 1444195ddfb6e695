apiVersion: v2
name: sale
description: One of each kind that a user can declare
version: 1.0.0
